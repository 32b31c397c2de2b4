"""Quick notes that wait to be filed."""
