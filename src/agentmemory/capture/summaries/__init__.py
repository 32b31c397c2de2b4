"""The summary of each session, made with no model."""
