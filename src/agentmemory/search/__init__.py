"""Text analysis, indexes and ranking."""
