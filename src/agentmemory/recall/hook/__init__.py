"""The server's side of the hook: what an agent is told at each event."""
