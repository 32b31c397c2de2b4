"""Runs past transcripts through a scratch store, to see what memory would have said."""
