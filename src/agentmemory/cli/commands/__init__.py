"""One module for each subcommand. Each offers `command` and defers its heavy imports."""
