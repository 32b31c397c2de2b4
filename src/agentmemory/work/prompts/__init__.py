"""The ledger of a prompt that is being tuned."""
