"""What agents did: sessions, observations, projects, summaries and known fixes."""
