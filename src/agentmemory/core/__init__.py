"""What every feature builds on: operations, jobs and the workspace they run in."""
