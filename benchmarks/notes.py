"""Silence and languages, on a small store of notes. `python -m benchmarks.notes`."""

import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean

from agentmemory.providers.local import MULTILINGUAL_MODEL
from benchmarks.datasets import Post
from benchmarks.harness import machine, print_table, progress, serve

MODELS = {
    "Embeddings off": {"AGENTMEMORY_EMBEDDINGS": "off"},
    "Default": {"AGENTMEMORY_EMBEDDINGS": "local"},
    "Multilingual": {
        "AGENTMEMORY_EMBEDDINGS": "local",
        "AGENTMEMORY_EMBEDDING_MODEL": MULTILINGUAL_MODEL,
    },
}
_SET = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
NOTES, QUESTIONS, _OTHER_NOTES, _OTHER_QUESTIONS = zip(*_SET["answered"], strict=True)
UNANSWERABLE = _SET["unanswered"]
PROJECTS = {"english": NOTES, "mixed": _OTHER_NOTES}
# What is counted, in which project, and the queries.
ANSWERED = {
    "Found: English question, English note": ("english", QUESTIONS),
    "Found: both in one other language": ("mixed", _OTHER_QUESTIONS),
    "Found: English question, note in another language": ("mixed", QUESTIONS),
    "Found: question in another language, English note": ("english", _OTHER_QUESTIONS),
}
UNANSWERED = {
    "Unanswerable, yet given hits: English": ("english", UNANSWERABLE),
    "Unanswerable, yet given hits: other languages": (
        "mixed",
        _SET["unanswered_in_other_languages"],
    ),
}
_PLACES = 3


def main() -> None:
    columns = []
    for name, settings in MODELS.items():
        progress(name)
        with tempfile.TemporaryDirectory() as home, serve(Path(home), **settings) as server:
            store_notes(server.post)
            server.wait_until_idle()
            columns.append([_halves(each) for each in outcomes(server.post)])
    print_table(
        ["Percent: tuning half, held-out half", *MODELS],
        zip([*ANSWERED, *UNANSWERED], *columns, strict=True),
    )
    print(f"\n{machine()}")


def store_notes(post: Post) -> None:
    for project, notes in PROJECTS.items():
        for note in notes:
            post("/remember", content=note, project=project)


def outcomes(post: Post) -> Iterator[list[bool]]:
    """For each row of the table, whether it holds of each query."""

    def found(project: str, query: str) -> list[str]:
        reply = post("/search", query=query, project=project, limit=_PLACES, format="narrative")
        return [hit["narrative"] for hit in reply["results"]]

    for project, queries in ANSWERED.values():
        pairs = zip(PROJECTS[project], queries, strict=True)
        yield [note in found(project, query) for note, query in pairs]
    for project, queries in UNANSWERED.values():
        yield [bool(found(project, query)) for query in queries]


def _halves(results: Sequence[bool]) -> str:
    return f"{100 * mean(results[::2]):.0f}, {100 * mean(results[1::2]):.0f}"


if __name__ == "__main__":
    main()
