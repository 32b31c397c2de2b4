"""Storing the past events in agents' transcripts."""
