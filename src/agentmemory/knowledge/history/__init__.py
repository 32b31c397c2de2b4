"""Earlier versions of records, and who changed them."""
