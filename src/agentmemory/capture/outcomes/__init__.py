"""What came of a tool call: a failure and its cause, or a commit."""
