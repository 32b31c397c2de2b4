"""Speed and memory at 100,000 records and ten times that. `python -m benchmarks.speed`."""

import argparse
import random
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

from agentmemory.providers.local import DEFAULT_MODEL, load_local_model
from agentmemory.search.embedder import Embedder
from benchmarks.baselines import Bm25, top
from benchmarks.corpus import PROJECT, Corpus, multiply
from benchmarks.datasets import LIMIT, NAMES, data_folder, read_set
from benchmarks.growth import growth_rows
from benchmarks.harness import (
    Server,
    alternating,
    machine,
    print_table,
    progress,
    serve,
)

_QUERIES = 120
_STARTS = 5
# Enough to keep every vector of 100,000 records whole.
_ROOMY_MB = "500"
# The server hands back what searches left on its heap within this time.
_SETTLING_SECONDS = 3

Row = tuple[str, ...]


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
        ]
        print_table([f"At {size:,} records", "agentmemory", "Baseline", "Ratio"], rows)
        rows = growth_rows([small, large, huge], corpus.texts)
    sizes = [f"{each:,}" for each in (size // 10, size, 10 * size)]
    print_table(["Records", *sizes, "Growth at each step"], rows)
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
    least = _least_time(home, embedder, queries, busy)
    ratio = f"{(scan + cosine) / least:.1f}× faster"
    name = "The limit: embedding the query, and listing ten records"
    rows.append((name, f"{least:.1f} ms", f"{scan + cosine:.0f} ms", ratio))
    empty = _searched(home.with_name("empty"), "local", queries, busy)
    rows.append(
        ("Resident memory, hybrid, with an empty store", f"{empty.resident:.0f} MB", "", "")
    )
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


def _least_time(home: Path, embedder: Embedder, queries: list[str], busy: bool) -> float:
    """What a hybrid search would take if finding and ranking its hits took no time."""
    with serve(home, AGENTMEMORY_EMBEDDINGS="off") as server:
        server.wait_until_idle()

        def embed_and_list(query: str) -> None:
            embedder.query(query)
            server.get(f"/observations?sessionId=session-0&limit={LIMIT}&format=compact")

        clock = server.processor_clock() if busy else time.perf_counter
        return median(_times(embed_and_list, queries, clock))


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
    ours, baseline = alternating(first_answer, [large, empty], _STARTS)
    name = "Start to first search answer, against an empty store"
    return [(name, f"{ours:.2f} s", f"{baseline:.2f} s", f"{ours / baseline:.2f}×")]


def _search(server: Server, query: str, **options: int) -> None:
    server.post("/search", query=query, project=PROJECT, limit=LIMIT, **options)


if __name__ == "__main__":
    main()
