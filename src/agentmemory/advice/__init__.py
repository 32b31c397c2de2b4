"""What is learned from past work, to advise later sessions."""
