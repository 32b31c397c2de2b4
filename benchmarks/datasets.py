"""The public retrieval sets, and how their documents enter a server."""

import gzip
import json
import os
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.harness import progress

NAMES = ("locomo", "gitbugs", "cosqa")
LIMIT = 10
_STRANGERS = 100

Post = Callable[..., Any]


@dataclass(frozen=True)
class Doc:
    id: str
    group: str
    session: str | None
    time: str | None
    text: str


@dataclass(frozen=True)
class Question:
    id: str
    group: str
    text: str
    relevant: list[str]
    category: str

    def recall(self, found: Iterable[str]) -> float:
        return len(set(found).intersection(self.relevant)) / len(set(self.relevant))


def data_folder() -> Path:
    root = os.environ.get("AGENTMEMORY_TEST_DATA")
    if not root:
        raise SystemExit(
            "Set AGENTMEMORY_TEST_DATA to a folder with data/; see docs/benchmarks.md."
        )
    return Path(root) / "data"


def read_set(folder: Path) -> tuple[list[Doc], list[Question]]:
    def lines(name: str) -> list[dict[str, Any]]:
        with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
            return [json.loads(line) for line in file]

    return [Doc(**each) for each in lines("docs")], [Question(**each) for each in lines("queries")]


def held_out(name: str, questions: Sequence[Question]) -> list[Question]:
    """Every other conversation of locomo, report of gitbugs or query of cosqa."""
    if name == "locomo":
        groups = sorted({each.group for each in questions})[1::2]
        return [each for each in questions if each.group in groups]
    # A report is asked twice in a row, by its title and in full.
    run = 2 if name == "gitbugs" else 1
    return [each for place, each in enumerate(questions) if place // run % 2]


def strangers(name: str, sets: Mapping[str, Sequence[Question]]) -> list[Question]:
    """Queries that this set cannot answer: chat for the sets about software, and the reverse."""
    chance, groups = random.Random(1), sorted({each.group for each in sets[name]})
    others = [q for other in sets if (other == "locomo") != (name == "locomo") for q in sets[other]]
    return [
        replace(each, group=chance.choice(groups))
        for each in chance.sample(others, min(_STRANGERS, len(others)))
    ]


def store_docs(post: Post, docs: Sequence[Doc]) -> dict[str, list[str]]:
    """Return the docs behind each record's id: saving the same text twice gives one record."""
    stored = defaultdict(list)
    for doc in docs:
        if doc.session:
            reply = post(
                "/observe",
                hookType="prompt_submit",
                sessionId=doc.session,
                project=doc.group,
                cwd=f"/{doc.group}",
                timestamp=doc.time,
                data={"prompt": doc.text},
            )
            stored[reply.get("observationId", "")].append(doc.id)
        else:
            reply = post("/remember", content=doc.text, project=doc.group)
            stored[reply["memory"]["id"]].append(doc.id)
    return stored


def store_docs_once(post: Post, docs: Sequence[Doc], folder: Path) -> dict[str, list[str]]:
    """As `store_docs`, unless an earlier run has left its result in the folder."""
    ids = folder / "stored.json"
    if not ids.exists():
        progress(f"Storing {len(docs)} docs")
        ids.write_text(json.dumps(store_docs(post, docs)))
    return json.loads(ids.read_text())


def search(post: Post, question: Question) -> list[str]:
    reply = post(
        "/search", query=question.text, project=question.group, limit=LIMIT, format="compact"
    )
    return [hit["obsId"] for hit in reply["results"]]


def search_recall(post: Post, question: Question, stored: dict[str, list[str]]) -> float:
    """Ten docs count at most. A record that is no doc, such as a summary, takes a place too."""
    found = [doc for hit in search(post, question) for doc in stored.get(hit, [hit])]
    return question.recall(found[:LIMIT])
