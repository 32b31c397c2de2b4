"""What the hook costs an agent, on the tool calls of real Claude Code transcripts.

python -m benchmarks.hook speed FOLDER...
"""

import compileall
import json
import os
import random
import resource
import shlex
import socket
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click

import agentmemory
from agentmemory.agents.hosts.claude_code.hook import HOST
from agentmemory.agents.json_parts import mapping, mappings, text_of
from agentmemory.agents.setup.programs import Programs
from agentmemory.agents.transcripts.lines import TranscriptFile
from benchmarks.harness import Server, machine, print_table, serve

PACKAGE = Path(agentmemory.__file__).parent
NODE_PACKAGE = (
    Path(__file__).parents[1] / "tests/node_clients/node_modules/@agentmemory/agentmemory"
)
PLUGIN = PACKAGE / "agents/hosts/claude_code/plugin"
MOST_OF_EMPTY = 1.7
LEAST_TIMES_NODE = 10

Payload = dict[str, Any]


def before_the_call(call: Payload) -> Payload | None:
    if call["tool_name"] not in HOST.matchers["PreToolUse"].split("|"):
        return None
    asked = {key: value for key, value in call.items() if key not in ("tool_response", "error")}
    return asked | {"hook_event_name": "PreToolUse"}


def end_of_turn(call: Payload) -> Payload:
    place = {key: call[key] for key in ("session_id", "cwd", "transcript_path")}
    return place | {"hook_event_name": "Stop", "last_assistant_message": "Done."}


@dataclass
class Case:
    name: str
    line: str
    variables: dict[str, str] = field(default_factory=dict)
    # Makes this case's payload from that of a finished call.
    event: Callable[[Payload], Payload | None] = dict
    # Whether it should store the very calls that the full hook does.
    stores: bool = True
    wall: list[float] = field(default_factory=list)
    processor: list[float] = field(default_factory=list)

    def run(self, call: Payload, variables: dict[str, str], clock: Callable[[], float]) -> None:
        """Through a shell, as agents run it. The server's processor time counts too."""
        payload = self.event(call | {"session_id": f"{self.name}-{call['session_id']}"})
        if payload is None:
            return
        data = json.dumps(payload).encode()
        began, computed = time.perf_counter(), clock()
        subprocess.check_output(
            self.line, shell=True, input=data, env=variables | self.variables, cwd=call["cwd"]
        )
        self.wall.append((time.perf_counter() - began) * 1000)
        self.processor.append((clock() - computed) * 1000)


def tool_calls(path: Path, checkout: Path) -> Iterator[Payload]:
    """The payloads that the hook got in this session, as if it had been in `checkout`."""
    started = {}
    for line in TranscriptFile(path).lines():
        for block in mappings(mapping(line.get("message")).get("content")):
            if block.get("type") == "tool_use":
                started[block["id"]] = block
            elif (call := started.pop(block.get("tool_use_id"), None)) and line.get("cwd"):
                payload = {
                    "hook_event_name": "PostToolUse",
                    "session_id": path.stem,
                    "transcript_path": str(path.resolve()),
                    "cwd": line["cwd"],
                    "tool_name": call["name"],
                    "tool_input": call["input"],
                    "tool_use_id": call["id"],
                }
                if block.get("is_error"):
                    error = text_of(block.get("content"))
                    payload |= {"hook_event_name": "PostToolUseFailure", "error": error}
                else:
                    payload["tool_response"] = line.get("toolUseResult", block.get("content"))
                moved = json.dumps(payload).replace(json.dumps(line["cwd"])[1:-1], str(checkout))
                yield json.loads(moved)


def cases_in(scratch: Path, server: Server, nowhere: str, node_package: Path) -> list[Case]:
    programs = Programs.of_this_installation()
    relay = programs.hook_command(HOST.name, grouped=True)
    full = shlex.join(programs.hook_words(HOST.name))
    [entry] = json.loads((PLUGIN / "hooks/hooks.json").read_text())["hooks"]["PostToolUse"]
    plugin = {"CLAUDE_PLUGIN_ROOT": str(PLUGIN), "CLAUDE_PLUGIN_DATA": str(scratch / "plugin")}
    node = shlex.join(["node", str(node_package / "plugin/scripts/post-tool-use.mjs")])
    down = {"AGENTMEMORY_HOME": str(scratch / "offline"), "AGENTMEMORY_URL": nowhere}
    return [
        Case("Empty `python -IS`", shlex.join([sys.executable, "-IS", "-c", ""]), stores=False),
        Case("Node's `post-tool-use`", node, {"AGENTMEMORY_URL": server.url}, stores=False),
        Case("After a call, as setup installs it", relay),
        Case("Before a call, as setup installs it", relay, event=before_the_call, stores=False),
        Case("After a call, through the plugin", entry["hooks"][0]["command"], plugin),
        Case("After a call, `agentmemory-hook`", full),
        Case("After a call, with the server down", relay, down, stores=False),
        Case("At a turn's end, which asks git", relay, event=end_of_turn, stores=False),
    ]


def check_nothing_was_lost(server: Server, cases: Sequence[Case], scratch: Path) -> None:
    sessions = server.get("/sessions?limit=500")["sessions"]
    counts = {
        case.name: sum(s["observationCount"] for s in sessions if s["id"].startswith(case.name))
        for case in cases
        if case.stores
    }
    spooled = len(list((scratch / "offline").rglob("*.event")))
    # The server ignores a few calls, such as those that read memory.
    if len(set(counts.values())) != 1 or not 0 < min(counts.values()) <= spooled:
        raise click.ClickException(f"Events were lost: stored {counts}, spooled {spooled}.")


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--runs", default=200, show_default=True, help="How many calls to draw.")
@click.option("--node-package", type=click.Path(exists=True, path_type=Path), default=NODE_PACKAGE)
def speed(folders: Sequence[Path], runs: int, node_package: Path) -> None:
    """Time each hook, in turns, from process start to exit."""
    # As pip does when it installs the package.
    compileall.compile_dir(PACKAGE, quiet=1)
    draw = random.Random(0)
    with tempfile.TemporaryDirectory() as name, socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        scratch = Path(name)
        subprocess.run(["git", "init", "-q", scratch / "checkout"], check=True)
        paths = sorted(path for folder in folders for path in folder.rglob("*.jsonl"))
        calls = [call for path in paths for call in tool_calls(path, scratch / "checkout")]
        if len(calls) < runs:
            raise click.ClickException(f"Found {len(calls)} tool calls of Claude Code, not {runs}.")
        calls = draw.sample(calls, runs)
        user = {"HOME": name, "AGENTMEMORY_HOME": str(scratch / "data")}
        user["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        with serve(scratch / "data", AGENTMEMORY_EMBEDDINGS="off", HOME=name) as server:
            server.wait_until_idle()
            cases, in_server = (
                cases_in(scratch, server, nowhere, node_package),
                server.processor_clock(),
            )

            def clock() -> float:
                children = resource.getrusage(resource.RUSAGE_CHILDREN)
                return in_server() - time.thread_time() + children.ru_utime + children.ru_stime

            for call in calls:
                # The server's caches favour whichever hook brings a call second.
                for case in draw.sample(cases, len(cases)):
                    case.run(call, user, clock)
            check_nothing_was_lost(server, cases, scratch)
    sizes = [len(json.dumps(call)) for call in calls]
    print(f"{machine()}; {runs} calls, of {statistics.median(sizes):.0f} bytes at the median")
    report(cases)


def report(cases: Sequence[Case]) -> None:
    empty, node, after, before, *_ = medians = [statistics.median(case.wall) for case in cases]
    print_table(
        ("Hook", "Median ms", "95th percentile", "CPU ms", "Of empty", "Times faster than Node"),
        (
            (
                case.name,
                f"{median:.1f}",
                f"{statistics.quantiles(case.wall, n=20)[-1]:.1f}",
                f"{statistics.median(case.processor):.1f}",
                f"{median / empty:.2f}",
                f"{node / median:.1f}",
            )
            for case, median in zip(cases, medians, strict=True)
        ),
    )
    if max(after, before) > min(MOST_OF_EMPTY * empty, node / LEAST_TIMES_NODE):
        raise click.ClickException(
            f"The hook should take at most {MOST_OF_EMPTY} times the empty interpreter's time, "
            f"and be {LEAST_TIMES_NODE} times faster than Node's."
        )


if __name__ == "__main__":
    main()
