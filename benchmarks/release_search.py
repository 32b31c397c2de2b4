"""The time of a search, against the first release's. `python -m benchmarks.release_search`."""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.corpus import PROJECT
from benchmarks.datasets import LIMIT, NAMES, data_folder, read_set
from benchmarks.harness import Server, environment_for, machine, print_table, progress, serve
from benchmarks.release import release_option, release_source

_QUERIES, _ROUNDS = 120, 3
# Run by the release, so that the store is in its format.
_WRITE_CORPUS = """
import sys
from pathlib import Path
from agentmemory.providers.local_embeddings import DEFAULT_MODEL, load_local_model
from agentmemory.providers.embeddings import Embedder
from benchmarks.corpus import Corpus
from benchmarks.datasets import NAMES, data_folder, read_set

texts = [doc.text for name in NAMES for doc in read_set(data_folder() / name)[0]]
home, size = Path(sys.argv[1]), int(sys.argv[2])
Corpus(texts, size, Embedder(load_local_model(DEFAULT_MODEL))).write(home, range(size))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    release_option(parser)
    options = parser.parse_args()
    asked = [each.text for name in NAMES for each in read_set(data_folder() / name)[1]]
    queries = random.Random(1).sample(asked, _QUERIES)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        source = release_source(options.release, Path(folder))
        old, new = Path(folder) / "old", Path(folder) / "new"
        progress(f"Writing {options.records} records")
        subprocess.run(
            [sys.executable, "-c", _WRITE_CORPUS, old, str(options.records)],
            cwd=source.parent,
            env=environment_for(old, PYTHONPATH=str(source)),
            check=True,
        )
        progress("Upgrading a copy")
        with serve(shutil.copytree(old, new), AGENTMEMORY_EMBEDDINGS="off") as server:
            server.wait_until_idle()
        for name, embeddings in (("Hybrid", "local"), ("Keyword", "off")):
            with (
                serve(old, AGENTMEMORY_EMBEDDINGS=embeddings, PYTHONPATH=str(source)) as release,
                serve(new, AGENTMEMORY_EMBEDDINGS=embeddings) as server,
            ):
                then, now, bare = _medians(release, server, queries)
            rows.append(
                [name, f"{then:.1f} ms", *(f"{ms:.1f} ms, {ms / then:.2f}×" for ms in (now, bare))]
            )
    print_table(["Median processor time", "Release 0.1.0", "Now", "Now, with no stories"], rows)
    print(f"\n{machine()}")


def _medians(release: Server, server: Server, queries: list[str]) -> list[float]:
    """In turns, so that a slow spell of the machine hits all."""
    release.wait_until_idle()
    server.wait_until_idle()
    ways = [(release, {}), (server, {}), (server, {"stories": 0})]
    times: list[list[float]] = [[] for _ in ways]
    for _ in range(_ROUNDS):
        for (each, fields), taken in zip(ways, times, strict=True):
            clock = each.processor_clock()
            for query in queries:
                start = clock()
                each.post("/search", query=query, project=PROJECT, limit=LIMIT, **fields)
                taken.append(1000 * (clock() - start))
    return list(map(median, times))


if __name__ == "__main__":
    main()
