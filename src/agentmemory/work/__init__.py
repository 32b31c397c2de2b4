"""What is being done: actions, investigations, handoffs and the prompt ledger."""
