"""Plain Markdown, both ways: a vault of pages, and loose notes."""
