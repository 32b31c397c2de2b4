"""Scoring the indexed records against a query."""
