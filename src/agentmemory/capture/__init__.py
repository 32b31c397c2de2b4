"""What agents did: observations, sessions, projects and summaries."""
