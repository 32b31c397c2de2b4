"""What is derived from the records, to find them by words and by meaning."""
