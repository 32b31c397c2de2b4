"""Asks git what has happened in the agent's checkout."""
