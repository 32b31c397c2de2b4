"""Retrieval recall@10 on public data, through a real server. `python -m benchmarks.recall`."""

import argparse
import sqlite3
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path
from statistics import mean

import numpy as np

from agentmemory.providers.local import DEFAULT_MODEL, load_local_model
from agentmemory.search.embedder import Embedder
from benchmarks.baselines import Bm25, reciprocal_rank_fusion, top
from benchmarks.datasets import (
    LIMIT,
    NAMES,
    Doc,
    Question,
    data_folder,
    held_out,
    read_set,
    search,
    search_recall,
    store_docs_once,
    strangers,
)
from benchmarks.harness import machine, print_table, progress, serve

_BM25, _RRF = "rank_bm25, Porter stems", "The same with MiniLM, by RRF"
_KEYWORD, _HYBRID = "agentmemory, embeddings off", "agentmemory"
_FUSED_DEPTH = 100
# The index's budget, as a share of what a group takes when it all fits.
_SQUEEZED = {"agentmemory, half the memory": 0.5, "agentmemory, a tenth of the memory": 0.1}

_BySet = dict[str, list[Question]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=NAMES, help="folders under data/")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the store between runs")
    options = parser.parse_args()
    sets = {name: read_set(data_folder() / name) for name in options.sets}
    asked = {name: its_questions for name, (_, its_questions) in sets.items()}
    unanswerable = {name: strangers(name, asked) for name in sets}
    docs = [doc for its_docs, _ in sets.values() for doc in its_docs]
    with tempfile.TemporaryDirectory() as scratch:
        home = options.keep or Path(scratch)
        with serve(home, AGENTMEMORY_EMBEDDINGS="off") as server:
            stored = store_docs_once(server.post, docs, home)
        recalls = measure(home, docs, list(chain(*asked.values())), stored)
        silence = _silence(home, asked, unanswerable)

    def percent(method: str, chosen: Sequence[Question]) -> str:
        return f"{100 * mean(recalls[method][each.id] for each in chosen):.1f}"

    methods = (_BM25, _RRF, _KEYWORD, _HYBRID, *_SQUEEZED)
    held = {name: held_out(name, its_questions) for name, its_questions in asked.items()}
    tuning = {name: [each for each in asked[name] if each not in held[name]] for name in sets}
    rows = [(method, method, asked) for method in methods]
    rows += [("The tuning part", _HYBRID, tuning), ("The held-out part", _HYBRID, held)]
    print_table(
        ["Recall@10, percent", *(f"{name} ({len(asked[name])} queries)" for name in sets)],
        [[row, *(percent(method, part[name]) for name in sets)] for row, method, part in rows],
    )
    print_table(["Queries", *sets], silence)
    categories = defaultdict(list)
    for name, (_, its_questions) in sets.items():
        for question in its_questions:
            categories[f"{name}, {question.category}"].append(question)
    print_table(
        ["Category", "Queries", *methods],
        [
            [name, len(chosen), *(percent(method, chosen) for method in methods)]
            for name, chosen in sorted(categories.items())
        ],
    )
    print(f"\n{machine()}")


def measure(
    home: Path, docs: Sequence[Doc], questions: Sequence[Question], stored: dict[str, list[str]]
) -> dict[str, dict[str, float]]:
    """Return each method's recall by question."""
    recalls = {}
    with serve(home, AGENTMEMORY_EMBEDDINGS="off") as server:
        server.wait_until_idle()
        recalls[_KEYWORD] = {q.id: search_recall(server.post, q, stored) for q in questions}
    with serve(home, AGENTMEMORY_EMBEDDINGS="local") as server:
        progress("Waiting for the server to embed them")
        server.wait_until_idle()
        recalls[_HYBRID] = {q.id: search_recall(server.post, q, stored) for q in questions}
        each_record = server.get("/health")["search"]["memoryMb"] / len(docs)
    for method, share in _SQUEEZED.items():
        progress(f"Searching as {method}")
        recalls[method] = {}
        for group, size in Counter(doc.group for doc in docs).items():
            asked = [question for question in questions if question.group == group]
            recalls[method] |= _within(home, share * size * each_record, asked, stored)
    progress("Running the baselines")
    return recalls | _baselines(docs, questions, _stored_vectors(home, stored))


def _silence(home: Path, asked: _BySet, unanswerable: _BySet) -> list[list[str]]:
    """Rows of a table, with a column for each set."""
    rows = []
    for method, embeddings in ((_HYBRID, "local"), (_KEYWORD, "off")):
        with serve(home, AGENTMEMORY_EMBEDDINGS=embeddings) as server:
            server.wait_until_idle()
            for title, sets, has_hits in (
                ("unanswerable, yet given hits", unanswerable, True),
                ("answerable, yet given nothing", asked, False),
            ):
                wrong = [
                    [bool(search(server.post, question)) == has_hits for question in questions]
                    for questions in sets.values()
                ]
                rows.append([f"{method}: {title}", *(f"{sum(x)} of {len(x)}" for x in wrong)])
    return rows


def _within(
    home: Path, megabytes: float, questions: Sequence[Question], stored: dict[str, list[str]]
) -> dict[str, float]:
    """One group's recall by question, with this much memory for the index."""
    with serve(home, AGENTMEMORY_EMBEDDINGS="local", AGENTMEMORY_INDEX_MB=str(megabytes)) as server:
        server.wait_until_idle()
        search_recall(server.post, questions[0], stored)  # Has the project loaded.
        server.wait_until_idle()
        return {q.id: search_recall(server.post, q, stored) for q in questions}


def _stored_vectors(home: Path, stored: dict[str, list[str]]) -> dict[str, np.ndarray]:
    """The baseline borrows the server's vectors, since making them is most of the run."""
    with closing(sqlite3.connect(home / "agentmemory.db")) as database:
        rows = database.execute(
            "SELECT id, vector FROM vectors JOIN catalog USING (seq)"
        ).fetchall()
    vectors = {}
    for record_id, packed in rows:
        vector = np.frombuffer(packed, np.int8).astype(np.float32)
        vectors |= dict.fromkeys(stored.get(record_id, ()), vector / np.linalg.norm(vector))
    return vectors


def _baselines(
    docs: Sequence[Doc], questions: Sequence[Question], vectors: dict[str, np.ndarray]
) -> dict[str, dict[str, float]]:
    embedder = Embedder(load_local_model(DEFAULT_MODEL))
    recalls: dict[str, dict[str, float]] = {_BM25: {}, _RRF: {}}
    for group in {question.group for question in questions}:
        haystack = [doc for doc in docs if doc.group == group]
        bm25, sessions = Bm25([doc.text for doc in haystack]), [doc.session for doc in haystack]
        matrix = np.array(
            [
                vectors[d.id] if d.id in vectors else embedder.documents([d.text])[0]
                for d in haystack
            ]
        )
        for question in (each for each in questions if each.group == group):
            by_keywords = bm25.search(question.text, _FUSED_DEPTH)
            by_vector = top(matrix @ embedder.query(question.text), _FUSED_DEPTH)
            fused = reciprocal_rank_fusion(by_keywords, by_vector, sessions)
            for method, ranking in ((_BM25, by_keywords), (_RRF, fused)):
                found = [haystack[doc].id for doc in ranking[:LIMIT]]
                recalls[method][question.id] = question.recall(found)
    return recalls


if __name__ == "__main__":
    main()
