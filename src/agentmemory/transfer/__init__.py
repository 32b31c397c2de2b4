"""Moving data in and out: export, import, backup and erasure."""
