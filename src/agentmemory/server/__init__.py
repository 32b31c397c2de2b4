"""The running server: its tenants, its lock, and the HTTP and MCP surfaces."""
