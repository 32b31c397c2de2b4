"""Recall with the real model, and on a seeded part of the public sets."""

import random
from statistics import mean

import pytest

from agentmemory.search.service import find
from benchmarks.datasets import read_set, search_recall, store_docs

NOTES = [
    "JWT auth uses jose middleware in src/middleware/auth.ts",
    "The parser stops at a recursion depth of 64",
    "Postgres connections are pooled by pgbouncer, twenty at most",
    "The release plan is to ship every second Tuesday",
    "Run the linter before each commit",
]


def test_the_local_model_finds_meaning_and_nothing_off_topic(hybrid):
    for note in NOTES:
        hybrid.remember(note)
    hybrid.run_jobs()
    assert hybrid.search("how are login tokens verified")[0]["narrative"] == NOTES[0]
    assert hybrid.search("database connection limit")[0]["narrative"] == NOTES[2]
    for query in ("tulip planting depth", "best pizza in Naples", "zebra42", "jwt9000"):
        assert hybrid.search(query) == [], query
    call = hybrid.workspace.system_call("test")
    assert [
        hit.document.text for hit in find(call, "add refresh to the JWT auth", strict=True)
    ] == NOTES[:1]
    assert find(call, "plan a refactor of the sidebar", strict=True) == []


def subset(folder, group, questions, others):
    """Some of a group's questions, and their answers among other docs. All docs if None."""
    docs, asked = ([each for each in part if each.group == group] for part in read_set(folder))
    chance = random.Random(3)
    asked = chance.sample(asked, questions)
    if others is not None:
        kept = {doc.id for doc in chance.sample(docs, others)}
        kept.update(doc_id for question in asked for doc_id in question.relevant)
        docs = [doc for doc in docs if doc.id in kept]
    return docs, asked


# Each floor lies a few points under the measured figure. With no vectors, a query that shares only
# one word with its answer gets nothing, which costs cosqa's short queries the most.
@pytest.mark.parametrize(
    ("name", "group", "questions", "others", "keyword_floor", "hybrid_floor"),
    [("locomo", "conv-26", 100, None, 77, 82), ("cosqa", "cosqa", 60, 100, 80, 95)],
)
def test_recall_holds(
    hybrid, outside_data, name, group, questions, others, keyword_floor, hybrid_floor
):
    docs, asked = subset(outside_data / "data" / name, group, questions, others)
    stored = store_docs(hybrid.post, docs)

    def recall():
        return 100 * mean(search_recall(hybrid.post, question, stored) for question in asked)

    before_vectors = recall()
    hybrid.run_jobs()
    assert before_vectors >= keyword_floor
    assert recall() >= hybrid_floor
