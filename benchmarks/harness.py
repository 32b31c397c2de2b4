"""What the benchmarks share: a real server in a scratch folder, a lean client, and tables."""

import json
import os
import platform
import socket
import sqlite3
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil

from agentmemory.settings import Settings

SERVE = (sys.executable, "-m", "agentmemory", "serve")
_START_SECONDS = 120


class Client:
    """One kept-alive connection. The standard library's adds the least time of its own."""

    def __init__(self, port: int) -> None:
        self.port = port
        self._connection = HTTPConnection("127.0.0.1", port, timeout=300)
        self._last_used = 0.0

    def get(self, path: str) -> Any:
        return self._send("GET", path, None)

    def post(self, path: str, /, **fields: object) -> Any:
        return self._send("POST", path, json.dumps(fields).encode())

    def _send(self, method: str, path: str, body: bytes | None) -> Any:
        if time.monotonic() - self._last_used > 1:
            self._connection.close()  # The server may have dropped it.
        headers = {"Content-Type": "application/json"}
        self._connection.request(method, f"/agentmemory{path}", body, headers)
        response = self._connection.getresponse()
        text = response.read()
        self._last_used = time.monotonic()
        if response.status >= 300:
            raise RuntimeError(f"{method} {path}: {response.status} {text[:300]!r}")
        return json.loads(text)

    def close(self) -> None:
        self._connection.close()


class Server(Client):
    def __init__(self, port: int, process: "subprocess.Popen[bytes]") -> None:
        super().__init__(port)
        self.process = process
        self.url = f"http://127.0.0.1:{port}"

    def resident_mb(self) -> float:
        """The worker's resident memory, and what its supervisor holds besides."""
        server = psutil.Process(self.process.pid)
        if workers := server.children():
            return (workers[0].memory_info().rss + server.memory_full_info().uss) / 1e6
        return server.memory_info().rss / 1e6

    def processor_clock(self) -> Callable[[], float]:
        """A clock of the seconds that the worker and the calling thread have computed for."""
        server = psutil.Process(self.process.pid)
        (worker,) = server.children() or [server]  # The first release has no supervisor.
        clock_id = ~worker.pid << 3 | 2  # What Linux's clock_getcpuclockid gives.
        return lambda: time.clock_gettime(clock_id) + time.thread_time()

    def processor_seconds(self) -> float:
        """What the server's processes have used so far."""
        server = psutil.Process(self.process.pid)
        return sum(sum(each.cpu_times()[:2]) for each in (server, *server.children()))

    def wait_until_idle(self) -> Any:
        """Wait for the index to warm and for every due job, embedding among them."""
        while True:
            health = self.get("/health")
            if error := health["search"].get("lastError"):
                raise RuntimeError(error)
            if health["search"]["warm"] and not health["jobs"]["pending"]:
                return health
            time.sleep(0.25)


def environment_for(home: Path, **settings: str) -> dict[str, str]:
    """For a process that works on `home` with these settings and none of the user's own."""
    own = {
        name for each in Settings.model_fields.values() for name in each.validation_alias.choices
    }
    inherited = {name: value for name, value in os.environ.items() if name not in own}
    return inherited | {"AGENTMEMORY_HOME": str(home), **settings}


@contextmanager
def serve(home: Path, command: Sequence[str] = SERVE, **settings: str) -> Iterator[Server]:
    """Run a server on `home` with these settings and none of the user's own."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    variables = environment_for(home, **{"III_REST_PORT": str(port), **settings})
    home.mkdir(parents=True, exist_ok=True)
    log_path = home / "server.log"
    with log_path.open("ab") as log:
        process = subprocess.Popen(command, env=variables, stdout=log, stderr=log)
    server = Server(port, process)
    try:
        deadline = time.monotonic() + _START_SECONDS
        while not _answers(server):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start:\n{log_path.read_text()}")
            time.sleep(0.01)
        yield server
    finally:
        server.close()
        process.terminate()
        process.wait()


def _answers(server: Server) -> bool:
    try:
        server.get("/livez")
    except OSError:
        return False
    finally:
        server.close()
    return True


def alternating(
    measure: Callable[..., float], subjects: Sequence[object], rounds: int
) -> list[float]:
    """Each subject's median, measured in turns so that a slow spell of the machine hits all."""
    results = [[measure(subject) for subject in subjects] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*results, strict=True)]


def milliseconds(action: Callable[..., object], *arguments: Any) -> float:
    start = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - start) * 1000


def median_milliseconds(action: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    return statistics.median(milliseconds(action, each) for each in inputs)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, ready for docs/benchmarks.md."""
    print()
    for row in (headings, ["---"] * len(headings), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def machine() -> str:
    return (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    )


def progress(message: str) -> None:
    print(f"{time.strftime('%H:%M:%S')} {message}", file=sys.stderr, flush=True)
