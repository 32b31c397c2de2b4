"""From sessions to facts, procedures, insights and crystals."""
