"""Facts: a subject, a predicate and a value that holds for a time."""
