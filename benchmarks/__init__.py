"""Benchmarks. Run one from the repository's root: `python -m benchmarks.NAME`."""
