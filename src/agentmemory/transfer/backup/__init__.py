"""Verified snapshots of every tenant, kept in a HuggingFace dataset or a folder."""
