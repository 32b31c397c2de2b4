"""From an event to a stored observation."""
