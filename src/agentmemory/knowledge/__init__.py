"""What is known: memories, facts, slots, lessons, entities and their history."""
