"""Reading a MemKraft memory folder. `folder.py` says which file goes to which reader."""
