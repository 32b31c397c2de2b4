"""The public retrieval sets, and how their documents enter a server."""

import gzip
import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

NAMES = ("locomo", "gitbugs", "cosqa")
LIMIT = 10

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


def search_recall(post: Post, question: Question, stored: dict[str, list[str]]) -> float:
    """Ten docs count at most. A record that is no doc, such as a summary, takes a place too."""
    reply = post(
        "/search", query=question.text, project=question.group, limit=LIMIT, format="compact"
    )
    found = [doc for hit in reply["results"] for doc in stored.get(hit["obsId"], [hit["obsId"]])]
    return question.recall(found[:LIMIT])
