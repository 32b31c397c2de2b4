"""The playbook: how work is done in a project, told to each session at its start."""
