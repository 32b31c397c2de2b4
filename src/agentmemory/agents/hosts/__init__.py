"""The coding agents that run our hook: what each sends, and how each is answered."""
