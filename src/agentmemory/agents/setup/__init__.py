"""Connects coding agents to the server by editing their settings files."""
