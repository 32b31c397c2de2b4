"""The note that a session starts with."""
