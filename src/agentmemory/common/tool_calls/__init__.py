"""Reading a tool call, the same way for every agent: its command, paths and output."""
