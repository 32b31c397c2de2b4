"""One reader for each other memory tool's data."""
