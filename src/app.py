"""Starts the server from a checkout: `python src/app.py [--host HOST] [--port PORT]`."""

import sys

from agentmemory.cli.main import main

if __name__ == "__main__":
    sys.argv[1:1] = ["serve"]
    main()
