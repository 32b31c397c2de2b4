"""Each coding agent's hook events, settings and transcripts."""
