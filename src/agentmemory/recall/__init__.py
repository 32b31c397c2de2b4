"""Giving it back: search, timeline, profile and context."""
