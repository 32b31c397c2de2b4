"""Writers, searchers and live streams at once: no errors, no loss, and level memory. Then the
longest wait of a capture beside a long session, a project's erasure, stalled clients and more.

python -m benchmarks.soak [--observations 200000] [--minutes 60] [--size 50000]
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from websockets.sync.client import connect

from benchmarks import stalls
from benchmarks.harness import Client, Server, machine, milliseconds, print_table, progress, serve
from benchmarks.words import words

WRITERS, SEARCHERS, STREAMS = 16, 4, 4
SESSION_LENGTH = 400


class Soak:
    def __init__(self, server: Server, total: int, minutes: float) -> None:
        self.server = server
        self.total = total
        self.deadline = time.monotonic() + minutes * 60
        self.acknowledged: set[str] = set()
        self.written = threading.Event()

    def write(self, writer: int) -> None:
        rng = random.Random(writer)
        with closing(Client(self.server.port)) as client:
            for number in range(self.total // WRITERS):
                if time.monotonic() > self.deadline:
                    return
                call = {"tool_name": "Bash", "tool_input": {"command": f"make {words(rng, 2)}"}}
                reply = client.post(
                    "/observe",
                    hookType="post_tool_use",
                    sessionId=f"writer{writer}-{number // SESSION_LENGTH}",
                    project=f"project{writer % 4}",
                    data={**call, "tool_output": words(rng, rng.choice((10, 30, 60, 280)))},
                )
                self.acknowledged.add(reply["observationId"])

    def search(self, searcher: int) -> list[float]:
        rng, timings = random.Random(-searcher), []
        with closing(Client(self.server.port)) as client:
            while not self.written.wait(0.5):
                timings.append(milliseconds(lambda: client.post("/search", query=words(rng, 3))))
        return timings

    def listen(self, connected: threading.Barrier) -> tuple[set[str], int]:
        """Return the observations that arrived, and how often the stream had to reset."""
        seen, resets = set(), 0
        url = f"ws://127.0.0.1:{self.server.port}/stream/mem-live/viewer"
        with connect(url, ping_interval=None, compression=None, proxy=None) as stream:
            connected.wait()
            while True:
                try:
                    frame = json.loads(stream.recv(3))
                except TimeoutError:
                    if self.written.is_set():
                        return seen, resets
                    continue
                resets += frame["type"] == "reset"
                if frame["type"] == "compressed_observation":
                    seen.add(frame["data"]["observation"]["id"])

    def watch_memory(self) -> list[tuple[int, float]]:
        samples = []
        while not self.written.wait(1):
            samples.append((len(self.acknowledged), self.server.resident_mb()))
            if len(samples) % 60 == 0:
                progress(f"{samples[-1][0]:,} observations, {samples[-1][1]:.0f} MB")
        return samples

    def stored(self) -> set[str]:
        ids = set()
        for session in self.server.get("/sessions?limit=5000")["sessions"]:
            page = f"/observations?sessionId={session['id']}&includeArchived=true&limit=5000"
            ids |= {each["id"] for each in self.server.get(page)["observations"]}
        return ids


def run(server: Server, total: int, minutes: float) -> bool:
    """A failed request raises, and so ends the run."""
    soak, connected = Soak(server, total, minutes), threading.Barrier(STREAMS + 1, timeout=60)
    with ThreadPoolExecutor(WRITERS + SEARCHERS + STREAMS + 1) as pool:
        try:
            streams = [pool.submit(soak.listen, connected) for _ in range(STREAMS)]
            connected.wait()
            searchers = [pool.submit(soak.search, number) for number in range(SEARCHERS)]
            memory = pool.submit(soak.watch_memory)
            seconds = milliseconds(lambda: list(pool.map(soak.write, range(WRITERS)))) / 1000
        finally:
            soak.written.set()
    count = len(soak.acknowledged)
    lost = len(soak.acknowledged - soak.stored())
    heard = [stream.result() for stream in streams]
    timings = [timing for searcher in searchers for timing in searcher.result()]
    peaks = [
        max((rss for written, rss in memory.result() if written <= count * quarter / 4), default=0)
        for quarter in (1, 2, 3, 4)
    ]
    print_table(
        ("Measure", "Result"),
        [
            ("Observations acknowledged", f"{count:,} in {seconds:.0f} s"),
            ("Acknowledged but not stored", lost),
            ("Failed jobs", server.get("/health")["jobs"]["failed"]),
            ("Observations heard by each stream", ", ".join(f"{len(seen):,}" for seen, _ in heard)),
            ("Stream resets", sum(resets for _, resets in heard)),
            ("Searches", f"{len(timings):,}, median {statistics.median(timings):.0f} ms"),
            ("Peak resident MB after each quarter", ", ".join(f"{peak:.0f}" for peak in peaks)),
        ],
    )
    return not lost and count == total // WRITERS * WRITERS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--observations", type=int, default=200_000)
    parser.add_argument("--minutes", type=float, default=60, help="Stop writing after this long.")
    parser.add_argument("--embeddings", default="off", choices=("off", "local"))
    parser.add_argument(
        "--size", type=int, default=stalls.DEFAULT_SIZE, help="Events in the long session."
    )
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as home,
        serve(Path(home), AGENTMEMORY_EMBEDDINGS=options.embeddings) as server,
    ):
        is_whole = run(server, options.observations, options.minutes)
    stalls.run(options.size)
    print(f"\n{machine()}")
    sys.exit(not is_whole)


if __name__ == "__main__":
    main()
