"""Search for questions with several parts: it splits them, and follows what the hits name."""
