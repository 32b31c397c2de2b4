"""The story behind a hit or a file: what was asked, what was done, and how it ended."""
