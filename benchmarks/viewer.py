"""The server's time for each tab, at 10,000 and 100,000 records. `python -m benchmarks.viewer`."""

import argparse
import tempfile
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

from flask.testing import FlaskClient

from agentmemory.capture.records import Observation, Session
from agentmemory.capture.summaries.api import refresh_summary
from agentmemory.core.workspace import Workspace
from agentmemory.knowledge.memories.records import Memory
from agentmemory.server.tenants import Tenants
from agentmemory.server.web.app import create_app
from agentmemory.settings import load_settings
from benchmarks.harness import machine, print_table, progress

_SESSION_LENGTH = 100
_FILES = 2000
_ROUNDS = 15
# The requests with which each tab opens. The newest session is always `s0`.
_TABS = {
    "Project switcher": ["/projects"],
    "The menu's figures": [
        "/review?limit=0",
        "/sessions?status=active&limit=0",
        "/working-memory?waiting=true&limit=0",
    ],
    "Overview": ["/health", "/overview", "/observations?limit=12&format=compact"],
    "Sessions": ["/sessions?limit=50", "/replay/load?sessionId=s0&limit=1"],
    "Timeline": ["/sessions?limit=100", "/observations?sessionId=s0&limit=200&format=compact"],
    "Replay, one step": ["/replay/step?sessionId=s0&position=50"],
    "Memories": ["/memories?limit=50&latest=true"],
    "Files": ["/folders?project=shop"],
    "Audit": ["/audit?limit=50"],
    "Audit of one project": ["/audit?limit=50&project=shop"],
    "`/overview` alone": ["/overview"],
    "A project's `/observations`": ["/observations?project=shop"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    size = parser.parse_args().records
    sizes = (size // 10, size)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        stores = [stack.enter_context(closing(_open(Path(folder, str(n))))) for n in sizes]
        for tenants, records in zip(stores, sizes, strict=True):
            progress(f"Writing {records} records")
            _fill(tenants.default, records)
        rows = _measure(stores)
    print_table(["Processor time", *(f"{size:,} records" for size in sizes), "Ratio"], rows)
    print(f"\n{machine()}")


def _open(home: Path) -> Tenants:
    return Tenants(load_settings({"AGENTMEMORY_HOME": str(home), "AGENTMEMORY_EMBEDDINGS": "off"}))


def _measure(stores: list[Tenants]) -> list[tuple[str, ...]]:
    """The two take turns, so that a slow spell of the machine hits both."""
    clients = [create_app(tenants).test_client() for tenants in stores]

    def cost(client: FlaskClient, paths: list[str]) -> float:
        start = time.process_time()
        for path in paths:
            assert client.get(f"/agentmemory{path}").status_code == 200, path
        return (time.process_time() - start) * 1000

    rows = []
    for tab, paths in _TABS.items():
        rounds = [[cost(client, paths) for client in clients] for _ in range(_ROUNDS)]
        small, large = map(median, zip(*rounds, strict=True))
        rows.append((tab, f"{small:.1f} ms", f"{large:.1f} ms", f"{large / small:.1f}×"))
    return rows


def _fill(workspace: Workspace, size: int) -> None:
    """One project, ten sessions a day. Every record names a file, and one in ten is a memory."""
    call = workspace.system_call("seed")
    for age in reversed(range(size // _SESSION_LENGTH)):
        start = datetime.now(UTC) - timedelta(days=(age + 1) / 10)
        with call.write(durable=False) as transaction:
            for step in range(_SESSION_LENGTH):
                transaction.put(_record(age, step, start + timedelta(seconds=step)))
            session = Session(id=f"s{age}", project="shop", started_at=start, source="codex")
            transaction.put(session.changed(observation_count=_SESSION_LENGTH * 9 // 10))
        if age < _SESSION_LENGTH:
            refresh_summary(call, call.records.require(Session, session.id))


def _record(age: int, step: int, moment: datetime) -> Memory | Observation:
    number = (age * _SESSION_LENGTH + step) % _FILES
    path = f"area{number % 20}/part{number // 20 % 10}/file{number}.py"
    common = {"id": f"r{age}_{step}", "project": "shop", "title": f"Edited {path}", "files": [path]}
    if step % 10 == 0:
        return Memory(**common, content=f"A note on {path}", created_at=moment, updated_at=moment)
    return Observation(**common, session_id=f"s{age}", timestamp=moment, type="file_edit")


if __name__ == "__main__":
    main()
