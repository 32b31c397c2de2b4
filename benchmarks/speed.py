"""Speed and memory at 100,000 records and ten times that. `python -m benchmarks.speed`."""

import argparse
import itertools
import random
import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from typing import NamedTuple

from agentmemory.providers.local import DEFAULT_MODEL, load_local_model
from agentmemory.search.embedder import Embedder
from benchmarks.baselines import Bm25, top
from benchmarks.corpus import PROJECT, Corpus, multiply
from benchmarks.datasets import LIMIT, NAMES, data_folder, read_set
from benchmarks.harness import (
    Server,
    machine,
    median_milliseconds,
    milliseconds,
    print_table,
    progress,
    serve,
)

_QUERIES = 120
_ROUNDS, _EVENTS_A_ROUND, _CONTEXTS_A_ROUND = 7, 150, 10
_STARTS = 5
# Enough to keep every vector of 100,000 records whole.
_ROOMY_MB = "500"
# The server hands back what searches left on its heap within this time.
_SETTLING_SECONDS = 3
_event_numbers = itertools.count()

Row = tuple[str, str, str, str]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument(
        "--busy", action="store_true", help="time searches by processor time; Linux only"
    )
    size, busy = (arguments := parser.parse_args()).records, arguments.busy
    sets = [read_set(data_folder() / name) for name in NAMES]
    queries = random.Random(1).sample([q.text for _, each in sets for q in each], _QUERIES)
    embedder = Embedder(load_local_model(DEFAULT_MODEL))
    progress(f"Writing {size} records")
    corpus = Corpus([doc.text for docs, _ in sets for doc in docs], size, embedder)
    with tempfile.TemporaryDirectory() as folder:
        large, small = Path(folder) / "large", Path(folder) / "small"
        with serve(large, AGENTMEMORY_EMBEDDINGS="off") as server:
            server.wait_until_idle()  # Or the records would be taken for an older release's.
        corpus.write(large, range(size // 10))
        shutil.copytree(large, small)
        corpus.write(large, range(size // 10, size))
        progress(f"Copying them to make {10 * size}")
        huge = shutil.copytree(large, Path(folder) / "huge")
        multiply(huge, 10)
        rows = [
            *search_rows(large, huge, corpus, embedder, queries, busy),
            *start_rows(large, Path(folder) / "empty", queries[0]),
            *capture_rows(large, small, corpus.texts),
        ]
    print_table([f"At {size:,} records", "agentmemory", "Baseline", "Ratio"], rows)
    print(f"\n{machine()}")


def search_rows(
    home: Path, huge: Path, corpus: Corpus, embedder: Embedder, queries: list[str], busy: bool
) -> list[Row]:
    progress("Searching")
    bm25 = Bm25(corpus.texts)
    clock = time.thread_time if busy else time.perf_counter
    scan = median(_times(lambda query: bm25.search(query, LIMIT), queries, clock))
    cosine = median(
        _times(lambda q: top(corpus.vectors @ embedder.query(q), LIMIT), queries, clock)
    )
    keyword, hybrid = _searched(home, "off", queries, busy), _searched(home, "local", queries, busy)
    rows = []
    for mode, ours, baseline in (("keyword", keyword, scan), ("hybrid", hybrid, scan + cosine)):
        ratio = f"{baseline / ours.median:.1f}× faster"
        rows += [
            (f"Search, {mode}, median", f"{ours.median:.1f} ms", f"{baseline:.0f} ms", ratio),
            (f"Search, {mode}, 95th percentile", f"{ours.slow:.1f} ms", "", ""),
            (f"Warm-up in the background, {mode}", f"{ours.warm_up:.1f} s", "", ""),
            (f"Resident memory, {mode}", f"{ours.resident:.0f} MB", "", ""),
        ]
    bare, ratio = f"{hybrid.bare:.1f} ms", f"{(scan + cosine) / hybrid.bare:.1f}× faster"
    rows.append(("Search, hybrid, without stories", bare, f"{scan + cosine:.0f} ms", ratio))
    assert hybrid.held >= len(corpus.texts), "They should all fit in the default budget."
    roomy = _searched(home, "local", queries, busy, AGENTMEMORY_INDEX_MB=_ROOMY_MB)
    name, ratio = f"hybrid, with a budget of {_ROOMY_MB} MB", (scan + cosine) / roomy.median
    rows += [
        (
            f"Search, {name}",
            f"{roomy.median:.1f} ms",
            f"{scan + cosine:.0f} ms",
            f"{ratio:.1f}× faster",
        ),
        (f"Resident memory, {name}", f"{roomy.resident:.0f} MB", "", ""),
    ]
    tenfold = _searched(huge, "local", queries, busy)
    for name, unit, ours, baseline in (
        ("hybrid search, median", "ms", tenfold.median, hybrid.median),
        ("hybrid search, 95th percentile", "ms", tenfold.slow, hybrid.slow),
        ("resident memory", "MB", tenfold.resident, hybrid.resident),
        ("the index, against its budget", "MB", tenfold.index, tenfold.budget),
    ):
        figures = f"{ours:.0f} {unit}", f"{baseline:.0f} {unit}", f"{ours / baseline:.2f}×"
        rows.append((f"Ten times the records: {name}", *figures))
    return [*rows, ("Ten times the records: held in memory", f"{tenfold.held:,}", "", "")]


class _Searched(NamedTuple):
    median: float
    slow: float
    # The median with no stories behind the hits.
    bare: float
    warm_up: float
    resident: float
    index: float
    budget: float
    held: int


def _searched(
    home: Path, embeddings: str, queries: list[str], busy: bool, **settings: str
) -> _Searched:
    with serve(home, AGENTMEMORY_EMBEDDINGS=embeddings, **settings) as server:
        clock = server.processor_clock() if busy else time.perf_counter
        start = clock()
        server.wait_until_idle()
        _search(server, queries[0])  # A store that does not fit loads a project on use.
        server.wait_until_idle()
        warm_up = clock() - start
        times = _times(lambda query: _search(server, query), queries, clock)
        bare = _times(lambda query: _search(server, query, stories=0), queries, clock)
        time.sleep(_SETTLING_SECONDS)
        health = server.get("/health")["search"]
        assert health["mode"] == ("keyword" if embeddings == "off" else "hybrid")
        return _Searched(
            median(times),
            times[len(times) * 95 // 100],
            median(bare),
            warm_up,
            server.resident_mb(),
            health["memoryMb"],
            health["budgetMb"],
            health["records"],
        )


def _times(
    search: Callable[[str], object], queries: list[str], clock: Callable[[], float]
) -> list[float]:
    """Each query's milliseconds, shortest first."""
    times = []
    for query in queries:
        start = clock()
        search(query)
        times.append((clock() - start) * 1000)
    return sorted(times)


def start_rows(large: Path, empty: Path, query: str) -> list[Row]:
    progress("Starting")

    def first_answer(home: Path) -> float:
        start = time.perf_counter()
        with serve(home, AGENTMEMORY_EMBEDDINGS="local") as server:
            _search(server, query)
            return time.perf_counter() - start

    first_answer(empty)  # Creates the file.
    ours, baseline = _alternating(first_answer, [large, empty], _STARTS)
    name = "Start to first search answer, against an empty store"
    return [(name, f"{ours:.2f} s", f"{baseline:.2f} s", f"{ours / baseline:.2f}×")]


def capture_rows(large: Path, small: Path, texts: Sequence[str]) -> list[Row]:
    progress("Capturing")

    def events_a_second(server: Server) -> float:
        def send_all() -> None:
            for number in itertools.islice(_event_numbers, _EVENTS_A_ROUND):
                _observe(server, number, texts[number % len(texts)])

        rate = _EVENTS_A_ROUND * 1000 / milliseconds(send_all)
        server.wait_until_idle()  # Or its embedding would slow the next server's round.
        return rate

    def context_time(server: Server) -> float:
        return median_milliseconds(
            lambda _: server.post("/context", sessionId="next", project=PROJECT),
            range(_CONTEXTS_A_ROUND),
        )

    with ExitStack() as stack:
        servers = [
            stack.enter_context(serve(home, AGENTMEMORY_EMBEDDINGS="local"))
            for home in (large, small)
        ]
        for server in servers:
            server.wait_until_idle()
        context, small_context = _alternating(context_time, servers, _ROUNDS)
        rate, small_rate = _alternating(events_a_second, servers, _ROUNDS)

    def against_a_tenth(route: str, ours: float, baseline: float) -> Row:
        name = f"`{route}` time, against a tenth of the records"
        return name, f"{ours:.2f} ms", f"{baseline:.2f} ms", f"{ours / baseline:.2f}×"

    return [
        against_a_tenth("/observe", 1000 / rate, 1000 / small_rate),
        against_a_tenth("/context", context, small_context),
    ]


def _alternating(
    measure: Callable[..., float], subjects: Sequence[object], rounds: int
) -> list[float]:
    """Each subject's median, measured in turns so that a slow spell of the machine hits all."""
    results = [[measure(subject) for subject in subjects] for _ in range(rounds)]
    return [median(column) for column in zip(*results, strict=True)]


def _search(server: Server, query: str, **options: int) -> None:
    server.post("/search", query=query, project=PROJECT, limit=LIMIT, **options)


def _observe(server: Server, number: int, text: str) -> None:
    reply = server.post(
        "/observe",
        hookType="post_tool_use",
        sessionId=f"live-{number // _EVENTS_A_ROUND}",
        project=PROJECT,
        cwd=f"/code/{PROJECT}",
        timestamp=datetime.now(UTC).isoformat(),
        data={
            "tool_name": "Bash",
            "tool_input": {"command": f"make step-{number}"},
            "tool_output": text,
        },
    )
    assert reply["observationId"]


if __name__ == "__main__":
    main()
