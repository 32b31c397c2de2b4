"""The in-memory index of terms and vectors."""
