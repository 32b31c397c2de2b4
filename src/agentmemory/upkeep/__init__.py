"""Background work on what is stored: consolidation, review and retention."""
