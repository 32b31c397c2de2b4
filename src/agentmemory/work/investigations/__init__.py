"""Investigations: debugging by hypothesis and evidence."""
