"""Actions: work items, with their dependencies and leases."""
