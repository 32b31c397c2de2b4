"""Plain Markdown, both ways: a vault of pages, loose notes, and the folders of other tools."""
