"""Readers for the history that coding agents keep on disk."""
