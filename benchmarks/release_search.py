"""The time of a search, against the first release's. `python -m benchmarks.release_search`."""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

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
                medians = _medians(release, server, queries)
            for clock, (then, now) in zip(("elapsed", "processor time"), medians, strict=True):
                rows.append(
                    [f"{name}, {clock}", f"{then:.1f} ms", f"{now:.1f} ms", f"{now / then:.2f}×"]
                )
    print_table(["Median", "Release 0.1.0", "Now", "Ratio"], rows)
    print(f"\n{machine()}")


def _medians(release: Server, server: Server, queries: list[str]) -> np.ndarray:
    """Milliseconds by clock and by server, in turns so that a slow spell hits both."""
    times = {release: [], server: []}
    for each in times:
        each.wait_until_idle()
    for each in [*times] * _ROUNDS:
        clocks = time.perf_counter, each.processor_clock()
        for query in queries:
            start = np.array([clock() for clock in clocks])
            each.post("/search", query=query, project=PROJECT, limit=LIMIT)
            times[each].append([clock() for clock in clocks] - start)
    return 1000 * np.median(list(times.values()), axis=1).T


if __name__ == "__main__":
    main()
