"""The tables that are derived from the records, and can be rebuilt from them."""
