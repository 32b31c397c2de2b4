"""What runs on the developer's machine: the hook, its spool, setup and transcript readers."""
