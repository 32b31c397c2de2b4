"""One folder for each coding agent: its hook events, its settings and its transcripts."""
