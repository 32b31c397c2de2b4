"""The backup sidecar.

python sync.py           back up once
python sync.py restore   restore
python sync.py watch     back up until stopped, and once more then
"""

import sys
from pathlib import Path

COMMANDS = {"backup": ["backup"], "restore": ["restore"], "watch": ["backup", "--watch"]}

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parent / "src"))
    from agentmemory.cli.main import main

    verb = sys.argv.pop(1) if sys.argv[1:] and not sys.argv[1].startswith("-") else "backup"
    # Passed on, a mistyped `restore` would be taken as a folder to back up to.
    if verb not in COMMANDS:
        sys.exit(f"sync.py: there is no command {verb!r}.\n\n{__doc__}")
    sys.argv[1:1] = COMMANDS[verb]
    main()
