"""Embedding models and LLMs."""
