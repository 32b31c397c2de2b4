"""Passing work from one agent to another."""
