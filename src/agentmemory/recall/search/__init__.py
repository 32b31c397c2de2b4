"""The search routes and tools."""
