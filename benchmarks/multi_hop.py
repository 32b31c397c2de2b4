"""Recall@10 of the agentic search on locomo. `python -m benchmarks.multi_hop`."""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean, median

from benchmarks.datasets import Question, data_folder, read_set, search_recall, store_docs_once
from benchmarks.harness import Server, machine, print_table, serve

_ROUTES = ("/search", "/agentic-search")
# The other conversations are held out.
_DEVELOPMENT = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the store between runs")
    parser.add_argument("--every", type=int, default=1, help="ask one in N of the other questions")
    options = parser.parse_args()
    docs, questions = read_set(data_folder() / "locomo")
    development = sorted({doc.group for doc in docs})[:_DEVELOPMENT]
    multi_hop = [each for each in questions if each.category == "multi-hop"]
    others = [each for each in questions if each.category != "multi-hop"][:: options.every]
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        with serve(folder / "home", AGENTMEMORY_EMBEDDINGS="local") as server:
            stored = store_docs_once(server.post, docs, folder)
            server.wait_until_idle()
            recalls, times = _measure(server, multi_hop + others, stored)
    parts = {
        "Multi-hop, development": [each for each in multi_hop if each.group in development],
        "Multi-hop, held out": [each for each in multi_hop if each.group not in development],
        "Multi-hop, all": multi_hop,
        "Other questions": others,
    }
    rows = [
        [name, len(asked), *(f"{100 * mean(recalls[r][q.id] for q in asked):.1f}" for r in _ROUTES)]
        for name, asked in parts.items()
    ]
    rows.append(["Median processor time, ms", "", *(f"{median(times[r]):.0f}" for r in _ROUTES)])
    print_table(["Recall@10, percent", "Queries", *_ROUTES], rows)
    print(f"\n{machine()}")


def _measure(
    server: Server, questions: list[Question], stored: dict[str, list[str]]
) -> tuple[dict[str, dict[str, float]], dict[str, list[float]]]:
    """By route: each question's recall, and the milliseconds that they took."""
    recalls, times, clock = defaultdict(dict), defaultdict(list), server.processor_clock()
    for question in questions:
        for route in _ROUTES:

            def post(_: str, route: str = route, **fields: object) -> object:
                return server.post(route, **fields)

            start = clock()
            recalls[route][question.id] = search_recall(post, question, stored)
            times[route].append(1000 * (clock() - start))
    return recalls, times


if __name__ == "__main__":
    main()
