"""The files that a task will probably touch, and the earlier sessions like it."""
