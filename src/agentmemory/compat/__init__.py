"""Routes and tools that exist only for other projects' clients. Each is thin."""
