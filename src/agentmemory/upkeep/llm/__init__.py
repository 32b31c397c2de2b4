"""What an LLM adds, when its flag is on. Everything here runs in jobs."""
