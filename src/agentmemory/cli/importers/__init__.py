"""What `agentmemory import` can read. Each module here offers one `FORMAT`."""
