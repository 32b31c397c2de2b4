"""The routes and tools of Node agentmemory that have no twin among ours."""
