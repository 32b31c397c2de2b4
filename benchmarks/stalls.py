"""The longest that one project's capture waits while the server does something large for another.

python -m benchmarks.stalls [--size 50000] [--only NAME ...]
"""

import argparse
import itertools
import random
import socket
import sqlite3
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from pathlib import Path
from shutil import copyfileobj

from websockets.sync.client import connect

from agentmemory.capture.records import Observation, Session
from agentmemory.knowledge.memories.records import Memory
from agentmemory.server.runtime import close_workspace, open_workspace
from agentmemory.settings import load_settings
from agentmemory.store.record import Record
from benchmarks.harness import Client, Server, machine, milliseconds, print_table, progress, serve
from benchmarks.words import words

DEFAULT_SIZE = 50_000
_PAUSE_SECONDS = 0.02
_DASHBOARDS, _STALLED = 16, 64
_HEAD = b"POST /agentmemory/observe HTTP/1.1\r\nHost: localhost\r\n"
_STALLS = (
    b"",
    _HEAD,
    _HEAD + b"Content-Length: 100\r\n\r\n{",
    b"GET /agentmemory/livez HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n",
)
_RETENTION_DAYS = 300
_SESSION_CAP = 500
_LONGEST_WAIT_SECONDS = 1800


def _records(size: int) -> Iterator[Record]:
    """`large` is one session of `size` events, with a tenth as many memories, of which half are
    copies. `other` has short sessions, stored in between, whose first half retention drops."""
    rng, now = random.Random(1), datetime.now(UTC)
    archived = max(size - _SESSION_CAP, 0)  # As capture would have left it.
    for number in range(size):
        moment = now - timedelta(seconds=size - number)
        places = [("large", "long", moment)]
        if number % 2 == 0:
            age = timedelta(_RETENTION_DAYS + 1 if number < size / 2 else 1)
            places.append(("other", f"short{number // 200}", moment - age))
        for project, session, at in places:
            command, output = f"make {words(rng, 2)}", words(rng, rng.choice((10, 30, 60, 280)))
            yield Observation(
                id=f"obs_{project}{number}",
                session_id=session,
                project=project,
                timestamp=at,
                type="command_run",
                title=f"Ran {command}",
                hook_type="post_tool_use",
                tool_name="Bash",
                tool_input={"command": command},
                tool_output=output,
                archived=(project == "large" and number < archived) or None,
            )
            if number == 0 or (project == "other" and number % 200 == 0):
                count = size if project == "large" else 100
                yield Session(
                    id=session,
                    project=project,
                    started_at=at,
                    observation_count=count,
                    archived_count=archived if project == "large" else None,
                    status="completed",
                )
        if number % 10 == 0:
            text = words(random.Random(number // 20), 20)
            own = {"created_at": moment, "updated_at": moment, "project": "large"}
            yield Memory(id=f"mem_{number}", title=text[:60], content=text, **own)


def seed(home: Path, size: int) -> None:
    """Written in bulk, since capturing this much would take minutes."""
    settings = load_settings({"AGENTMEMORY_HOME": str(home), "AGENTMEMORY_EMBEDDINGS": "off"})
    workspace = open_workspace("default", home / "agentmemory.db", settings)
    records = _records(size)
    while batch := list(itertools.islice(records, 500)):
        with workspace.system_call("seed").write(durable=False) as transaction:
            for record in batch:
                transaction.put(record, redacted=True)
    close_workspace(workspace)


class Disturbances:
    """Each method is one thing that the server is given to do, and returns when it is done."""

    def __init__(self, server: Server, home: Path) -> None:
        self.server, self.export_file = server, home / "export.json"
        self.database = home / "agentmemory.db"

    def nothing(self) -> None:
        time.sleep(5)

    def stalled_clients(self) -> None:
        address = ("127.0.0.1", self.server.port)
        url = f"ws://127.0.0.1:{self.server.port}/stream/mem-live/viewer"
        with ExitStack() as stack:
            for _ in range(_DASHBOARDS):
                stack.enter_context(connect(url, proxy=None, close_timeout=0))
            for data in itertools.islice(itertools.cycle(_STALLS), _STALLED):
                stack.enter_context(socket.create_connection(address)).sendall(data)
            time.sleep(12)  # Past the deadline for reading.

    def long_session(self) -> None:
        for output in ("FAILED tests/test_cart.py::test_total\n1 failed", "1 passed") * 3:
            call = {"tool_name": "Bash", "tool_input": {"command": "pytest"}}
            result = {"output": output, "exit_code": int("failed" in output)}
            self.server.post(
                "/observe",
                hookType="post_tool_use",
                sessionId="long",
                project="large",
                data={**call, "tool_output": result},
            )
        self.server.post("/session/end", sessionId="long")
        self.server.wait_until_idle()

    def export(self) -> None:
        with closing(self._connection()) as connection, self.export_file.open("wb") as file:
            connection.request("GET", "/agentmemory/export?project=large")
            copyfileobj(connection.getresponse(), file)

    def reindex(self) -> None:
        self.server.post("/reindex")

    def dream(self) -> None:
        self.server.post("/dream", project="large")

    def merge(self) -> None:
        self.server.post("/projects/merge", source="other", target="steady")

    def forget(self) -> None:
        took = milliseconds(lambda: self.server.post("/forget", project="large"))
        progress(f"The forget was answered in {took:.0f} ms")
        self.wait_for(lambda health: not health["forgetting"]["erasing"])

    def clear_bytes(self) -> None:
        """The job merges the keyword index and empties the log, 20 s after the last erasure."""
        time.sleep(21)
        self.server.wait_until_idle()

    def import_(self) -> None:
        if not self.export_file.exists():
            raise SystemExit("import needs export to have run.")
        # Under other ids, since what was forgotten would be skipped.
        with closing(self._connection()) as connection, self.export_file.open("rb") as file:
            lines = (
                line.replace(b"obs_large", b"obs_copy")
                .replace(b'"mem_', b'"mem_copy')
                .replace(b'"long"', b'"copy"')
                for line in file
            )
            connection.request("POST", "/agentmemory/import", lines)
            reply = connection.getresponse()
            if reply.status != 200:
                raise RuntimeError(reply.read())
        self.server.wait_until_idle()

    def retention(self) -> None:
        # The schedule's first run is an hour away, and no route brings it forward.
        with closing(sqlite3.connect(self.database, timeout=30)) as connection, connection:
            connection.execute("UPDATE jobs SET run_at = 0 WHERE name = 'retention'")
        self.server.wait_until_idle()

    def wait_for(self, check: Callable[[dict], bool]) -> None:
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        while not check(self.server.get("/health")):
            if time.monotonic() > deadline:
                raise RuntimeError(f"Still not done: {self.server.get('/health')}")
            time.sleep(0.5)

    def _connection(self) -> HTTPConnection:
        return HTTPConnection("127.0.0.1", self.server.port, timeout=_LONGEST_WAIT_SECONDS)


NAMES = (
    *("nothing", "stalled_clients", "long_session", "export", "reindex", "dream", "merge"),
    *("forget", "clear_bytes", "import_", "retention"),
)


@contextmanager
def steady_capture(server: Server) -> Iterator[tuple[list[float], list[float]]]:
    """Capture an event every 20 ms. Gives each one's milliseconds, and samples of resident MB."""
    waits, memory, done = [], [server.resident_mb()], threading.Event()

    def capture() -> None:
        rng, began = random.Random(), time.time_ns()
        with closing(Client(server.port)) as client:
            while not done.wait(_PAUSE_SECONDS):
                call = {"tool_name": "Bash", "tool_input": {"command": f"make {words(rng, 2)}"}}
                event = {
                    "hookType": "post_tool_use",
                    "sessionId": f"steady{began}-{len(waits) // 400}",
                    "project": "steady",
                    "data": {**call, "tool_output": words(rng, 40)},
                }
                waits.append(milliseconds(lambda sent: client.post("/observe", **sent), event))
                if len(waits) % 10 == 0:
                    memory.append(server.resident_mb())

    with ThreadPoolExecutor(1) as pool:
        capturing = pool.submit(capture)
        try:
            yield waits, memory
            time.sleep(5 * _PAUSE_SECONDS)
        finally:
            done.set()
        capturing.result()


def measure(name: str, server: Server, disturb: Callable[[], object]) -> Sequence[object]:
    with steady_capture(server) as (waits, memory):
        seconds = milliseconds(disturb) / 1000
    row = (
        name.replace("_", " ").strip(),
        f"{seconds:.1f} s",
        f"{len(waits):,}",
        f"{statistics.median(waits):.0f} ms",
        f"{sorted(waits)[len(waits) * 99 // 100]:.0f} ms",
        f"{max(waits):.0f} ms",
        f"{max(memory) - memory[0]:+.0f} MB",
    )
    progress(", ".join(row))
    return row


def run(size: int, names: Sequence[str] = NAMES) -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        seed(home, size)
        megabytes = (home / "agentmemory.db").stat().st_size / 1e6
        retention = {"AGENTMEMORY_OBSERVATION_RETENTION_DAYS": str(_RETENTION_DAYS)}
        with serve(home, AGENTMEMORY_EMBEDDINGS="off", **retention) as server:
            server.wait_until_idle()
            server.post("/observe", hookType="prompt_submit", sessionId="warm", project="steady")
            disturbances = Disturbances(server, home)
            rows = [measure(name, server, getattr(disturbances, name)) for name in names]
    print(f"\nA session of {size:,} events, in a file of {megabytes:.0f} MB.")
    headings = ("While", "Took", "Captures", "Median", "99th", "Longest wait", "Memory")
    print_table(headings, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=DEFAULT_SIZE)
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES)
    options = parser.parse_args()
    run(options.size, options.only)
    print(f"\n{machine()}")


if __name__ == "__main__":
    main()
