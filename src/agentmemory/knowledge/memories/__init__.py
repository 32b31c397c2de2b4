"""Memories: what someone saved on purpose."""
