"""Capture over HTTP, against a bare Flask insert. `python -m benchmarks.capture FOLDER...`."""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any

from agentmemory.agents.discovery import files_under, reader_for
from agentmemory.agents.transcripts.lines import TranscriptFile
from agentmemory.common.json_values import as_text
from benchmarks.harness import SERVE, Server, machine, print_table, progress, serve
from benchmarks.release import RELEASE, THIS_SOURCE, release_option, release_source

_BARE = (sys.executable, "-m", "benchmarks.bare_server")
_BASELINE = "A bare Flask insert, on the same HTTP server"
_OURS, _RELEASED = "`/observe`", f"`/observe` in {RELEASE}"
# By then the search index in memory has taken in the last events, which is not a job.
_INDEX_SECONDS = 3
_EVENTS_A_TURN = 100
_OF_EACH_FILE = 150
_SHORT_OUTPUT = 280

Event = dict[str, Any]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="of agents' transcripts")
    release_option(parser)
    parser.add_argument("--events", type=int, default=2000)
    arguments = parser.parse_args()
    real = list(islice(events_in(arguments.folders), arguments.events))
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        scratch = Path(folder)
        subjects = {
            _BASELINE: (_BARE, THIS_SOURCE),
            "The same on Flask's own server": ((*_BARE, "--flask-run"), THIS_SOURCE),
            "The insert, after redacting": ((*_BARE, "--redact"), THIS_SOURCE),
            "… and describing and analysing": ((*_BARE, "--prepare"), THIS_SOURCE),
            "… and indexing the terms": ((*_BARE, "--index"), THIS_SOURCE),
            _OURS: (SERVE, THIS_SOURCE),
            _RELEASED: (SERVE, release_source(arguments.release, scratch)),
        }
        servers = {
            name: stack.enter_context(
                serve(
                    scratch / str(n), command, PYTHONPATH=str(source), AGENTMEMORY_EMBEDDINGS="off"
                )
            )
            for n, (name, (command, source)) in enumerate(subjects.items())
        }
        _compare("real events", servers, real)
        _compare("short commands", servers, list(map(_shortened, real, range(len(real)))))
    print(f"\n{machine()}")


def events_in(folders: Sequence[Path]) -> Iterator[Event]:
    """From each folder in turn, so that every project has its share."""
    numbered = [each for folder in folders for each in enumerate(files_under(folder))]
    for _, path in sorted(numbered):
        if reader := reader_for(path):
            for event in islice(reader.read(TranscriptFile(path)), _OF_EACH_FILE):
                yield {**event, "project": path.parent.name}


def _shortened(event: Event, number: int) -> Event:
    data = {
        "tool_name": "Bash",
        "tool_input": {"command": f"make step-{number}"},
        "tool_output": as_text(event["data"])[-_SHORT_OUTPUT:],
    }
    named = {"sessionId": f"short-{event['sessionId']}", "eventId": str(number)}
    return {**event, **named, "hookType": "post_tool_use", "data": data}


def _compare(title: str, servers: dict[str, Server], events: list[Event]) -> None:
    """In turns, so that a slow spell of the machine hits all. The first turn only warms up.

    A server's processor time includes what it does between its turns and after the last.
    """
    progress(f"Sending {title}")
    wall, processor = dict.fromkeys(servers, 0.0), dict.fromkeys(servers, 0.0)
    for server in servers.values():
        _send(server, events[:_EVENTS_A_TURN])
    before = _processor_seconds_once_idle(servers)
    for start in range(_EVENTS_A_TURN, len(events), _EVENTS_A_TURN):
        for name, server in servers.items():
            began, used = time.perf_counter(), time.process_time()
            _send(server, events[start : start + _EVENTS_A_TURN])
            wall[name] += time.perf_counter() - began
            processor[name] += time.process_time() - used
    for name, seconds in _processor_seconds_once_idle(servers).items():
        processor[name] += seconds - before[name]
    count = len(events) - _EVENTS_A_TURN
    rows = [
        (
            name,
            f"{count / wall[name]:.0f}/s",
            f"{wall[_BASELINE] / wall[name]:.2f}",
            f"{1000 * processor[name] / count:.2f} ms",
            f"{processor[_BASELINE] / processor[name]:.2f}",
        )
        for name in servers
    ]
    print_table([f"{count:,} {title}", "Rate", "Ratio", "Processor time", "Ratio"], rows)


def _send(server: Server, events: list[Event]) -> None:
    for event in events:
        server.post("/observe", **event)


def _processor_seconds_once_idle(servers: dict[str, Server]) -> dict[str, float]:
    time.sleep(_INDEX_SECONDS)
    for name in (_OURS, _RELEASED):
        servers[name].wait_until_idle()
    return {name: server.processor_seconds() for name, server in servers.items()}


if __name__ == "__main__":
    main()
