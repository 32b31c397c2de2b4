"""What the agents' transcript readers share."""
