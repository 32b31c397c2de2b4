"""Decisions: what was chosen, why, and what was turned down."""
