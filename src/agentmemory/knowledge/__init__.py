"""What is known: memories, lessons, slots, facts and their upkeep."""
