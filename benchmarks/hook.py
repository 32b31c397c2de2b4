"""What the hook costs an agent.

python -m benchmarks.hook speed
"""

import compileall
import json
import os
import socket
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click

import agentmemory
from agentmemory.agents.payloads import Payload
from agentmemory.agents.setup.programs import Programs
from benchmarks.harness import machine, milliseconds, print_table, serve

REPOSITORY = Path(__file__).parents[1]
NODE_PACKAGE = REPOSITORY / "tests/node_clients/node_modules/@agentmemory/agentmemory"
HOOK = (*Programs.of_this_installation().hook, "claude-code")
MOST_OF_NODE = 0.25


def run(command: Sequence[str], payload: Payload, url: str, home: Path, **settings: str) -> bytes:
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("AGENTMEMORY_")}
    variables = inherited | {"AGENTMEMORY_URL": url, "AGENTMEMORY_HOME": str(home), **settings}
    data = json.dumps(payload).encode()
    return subprocess.check_output(command, input=data, env=variables)


def tool_call(session: str, number: int) -> Payload:
    return {
        "hook_event_name": "PostToolUse",
        "session_id": session,
        "cwd": str(REPOSITORY),
        "tool_name": "Bash",
        "tool_use_id": f"toolu_{number}",
        "tool_input": {"command": f"pytest tests/test_{number}.py"},
        "tool_response": {"stdout": "tests/test_cart.py::test_total PASSED\n" * 50, "stderr": ""},
    }


@click.group()
def main() -> None:
    pass


@main.command()
@click.option("--runs", default=50, show_default=True)
@click.option("--node-package", type=click.Path(exists=True, path_type=Path), default=NODE_PACKAGE)
def speed(runs: int, node_package: Path) -> None:
    """Time our hook and Node's, in turns, from process start to exit."""
    # As pip does when it installs the package.
    compileall.compile_dir(Path(agentmemory.__file__).parent, quiet=1)
    node = ("node", str(node_package / "plugin/scripts/post-tool-use.mjs"))
    with tempfile.TemporaryDirectory() as scratch, socket.socket() as reserved:
        home, offline = Path(scratch, "data"), Path(scratch, "offline")
        reserved.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        with serve(home, AGENTMEMORY_EMBEDDINGS="off") as server:
            server.wait_until_idle()
            cases = {
                "Node's post-tool-use": (node, server.url, home),
                "agentmemory-hook": (HOOK, server.url, home),
                "agentmemory-hook, server down": (HOOK, nowhere, offline),
            }
            times: dict[str, list[float]] = {name: [] for name in cases}
            for number in range(runs):
                for name, (command, url, folder) in cases.items():
                    payload = tool_call(name, number)
                    times[name].append(milliseconds(run, command, payload, url, folder))
            stored = [each["observationCount"] for each in server.get("/sessions")["sessions"]]
        if stored != [runs, runs] or len(list(offline.rglob("*.event"))) != runs:
            raise click.ClickException(f"Events were lost: {stored} of {runs} each were stored.")
    baseline, ours, _ = medians = [statistics.median(each) for each in times.values()]
    print(machine())
    print_table(
        ("Hook", "Median ms", "Slowest ms", "Of Node's"),
        (
            (name, f"{median:.0f}", f"{max(times[name]):.0f}", f"{median / baseline:.2f}")
            for name, median in zip(times, medians, strict=True)
        ),
    )
    if ours > MOST_OF_NODE * baseline:
        raise click.ClickException(f"The hook took more than {MOST_OF_NODE} of Node's time.")


if __name__ == "__main__":
    main()
