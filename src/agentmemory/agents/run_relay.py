"""The script that agents start, as `python -IS run_relay.py AGENT`.

Python compiles a script at every start, so this one only finds the package, which `-S` hides.
"""

import sys

if __name__ == "__main__":
    sys.path.append(__file__[: -len("/agentmemory/agents/run_relay.py")])
    from agentmemory.agents.relay import main

    main()
