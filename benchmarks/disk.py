"""The disk that a history takes, against an earlier release, and what the upgrade costs.

python -m benchmarks.disk TRANSCRIPTS EARLIER_PROGRAM [--stores FOLDER]
"""

import argparse
import itertools
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from benchmarks.harness import Server, machine, milliseconds, print_table, progress, serve

_FILE = "agentmemory.db"
_PAUSE_SECONDS = 0.05
_BASELINE_SECONDS = 10
_steps = itertools.count()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", type=Path)
    parser.add_argument("earlier", help="the `agentmemory` program of release 0.1.0")
    parser.add_argument("--stores", type=Path, help="keep the imports here, for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        stores = options.stores or Path(scratch)
        theirs = _imported([options.earlier], options.transcripts, stores / "earlier")
        ours = _imported([sys.executable, "-m", "agentmemory"], options.transcripts, stores / "now")
        upgraded = shutil.copytree(theirs, Path(scratch) / "upgraded")
        during, after = _upgrade(upgraded)
        homes = {"Earlier release": theirs, "Imported now": ours, "Upgraded": upgraded}
        print_table(
            ["Store", "Observations", "MB", "Ratio"],
            [
                (name, _observations(home), f"{_mb(home):.1f}", f"{_mb(home) / _mb(theirs):.3f}")
                for name, home in homes.items()
            ],
        )
    print_table(
        ["Captures", "Count", "Median", "99th percentile", "Longest"],
        [("During the upgrade", *_spread(during)), ("After it", *_spread(after))],
    )
    print(f"\n{machine()}")


def _imported(program: Sequence[str], transcripts: Path, home: Path) -> Path:
    if not home.exists():
        progress(f"Importing into {home}")
        with serve(home, [*program, "serve"], AGENTMEMORY_EMBEDDINGS="off") as server:
            address = {"AGENTMEMORY_HOME": str(home), "AGENTMEMORY_URL": server.url}
            command = [*program, "import", str(transcripts)]
            subprocess.run(command, env=os.environ | address, check=True, stdout=sys.stderr)
            server.wait_until_idle()
    return home


def _upgrade(home: Path) -> tuple[list[float], list[float]]:
    """The milliseconds of each capture while old rows are compressed, and once all is done."""
    progress("Upgrading")
    with serve(home, AGENTMEMORY_EMBEDDINGS="off") as server:
        _captures(server, lambda: server.get("/health")["search"]["warm"])
        packing = "SELECT count(*) FROM meta WHERE key = 'packed_until'"
        during = _captures(server, lambda: not _number(home, packing))
        while _number(home, "SELECT count(*) FROM jobs WHERE name = 'pack_older_records'"):
            time.sleep(1)  # The file shrinks at a quiet moment.
        server.wait_until_idle()
        end = time.monotonic() + _BASELINE_SECONDS
        return during, _captures(server, lambda: time.monotonic() > end)


def _captures(server: Server, is_done: Callable[[], bool]) -> list[float]:
    def capture() -> None:
        data = {"tool_name": "Bash", "tool_input": {"command": f"make step-{next(_steps)}"}}
        server.post("/observe", hookType="post_tool_use", sessionId="live", project="p", data=data)

    times = [milliseconds(capture)]
    while not is_done():
        time.sleep(_PAUSE_SECONDS)
        times.append(milliseconds(capture))
    return sorted(times)


def _spread(times: list[float]) -> list[str]:
    figures = statistics.median(times), times[len(times) * 99 // 100], times[-1]
    return [str(len(times)), *(f"{each:.0f} ms" for each in figures)]


def _mb(home: Path) -> float:
    return sum(path.stat().st_size for path in home.glob(f"{_FILE}*")) / 1e6


def _observations(home: Path) -> int:
    return _number(home, "SELECT count(*) FROM catalog WHERE kind = 'observation'")


def _number(home: Path, sql: str) -> int:
    with closing(sqlite3.connect(home / _FILE)) as database:
        return int(database.execute(sql).fetchone()[0])


if __name__ == "__main__":
    main()
