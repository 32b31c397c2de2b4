"""The SQLite side of the store. Nothing outside `store` imports it."""
