"""A project's folders as a graph."""
