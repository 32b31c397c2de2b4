"""Lessons: advice whose confidence grows when it is repeated and fades when it is not."""
