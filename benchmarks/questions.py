"""Questions about real coding sessions, asked in other words. `python -m benchmarks.questions`.

A model wrote `questions.jsonl` and labelled the sessions that answer each question. One with no
sessions is about something that never happened in its project.
"""

import argparse
import json
import tarfile
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

from agentmemory.agents.discovery import files_under, reader_for
from agentmemory.agents.transcripts.lines import TranscriptFile
from agentmemory.capture.importing.run import TranscriptImport
from agentmemory.common.events import PROMPT, REPLY
from benchmarks import notes
from benchmarks.baselines import Bm25
from benchmarks.datasets import data_folder
from benchmarks.harness import Server, machine, print_table, progress, serve

PARTS = ("development", "held-out")
_HITS = 20

# The sessions of the hits, best first.
Search = Callable[["Question"], list[str]]


@dataclass(frozen=True)
class Question:
    project: str
    part: str
    question: str
    sessions: list[str]


def read_questions() -> list[Question]:
    lines = Path(__file__).with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()
    return [Question(**json.loads(line)) for line in lines]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=PARTS, help="ask only this part")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the store between runs")
    parser.add_argument("--embeddings", default="local", help="as AGENTMEMORY_EMBEDDINGS")
    parser.add_argument("--project", action="append", help="ask only about these projects")
    options = parser.parse_args()
    questions = [each for each in read_questions() if options.part in (None, each.part)]
    questions = [each for each in questions if each.project in (options.project or [each.project])]
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        transcripts = {name: _unpacked(name, folder) for name in {q.project for q in questions}}
        with serve(folder / "home", AGENTMEMORY_EMBEDDINGS=options.embeddings) as server:
            for project, paths in transcripts.items():
                _import(server, project, paths)
            progress("Waiting for the server to index them")
            server.wait_until_idle()
            methods: dict[str, Search] = {
                "rank_bm25 over each session's prompts and replies": _baseline(transcripts),
                "agentmemory": partial(_sessions_found, server, "/search"),
                "agentmemory, agentic": partial(_sessions_found, server, "/agentic-search"),
            }
            rows = [
                [name, part, *_figures(search, asked)]
                for name, search in methods.items()
                for part in PARTS
                if (asked := [each for each in questions if each.part == part])
            ]
            cost = _story_cost(server, questions)
            among_work = _notes_among_work(server, questions)
    answerable = ("First", "In the first five", "Given nothing")
    print_table(["Method", "Part", *answerable, "Unanswerable, with a hit"], rows)
    print_table(["With a made-up project's notes saved in each", "Queries"], among_work)
    print(f"\n{cost}\n{machine()}")


def _unpacked(project: str, folder: Path) -> list[Path]:
    target = folder / "sessions" / project
    if not target.exists():
        with tarfile.open(data_folder().parent / "sessions" / f"{project}.tar.xz") as archive:
            archive.extractall(target, filter="data")
    return files_under(target)


def _import(server: Server, project: str, paths: Sequence[Path]) -> None:
    if server.get(f"/sessions?project={project}&limit=1")["sessions"]:
        return
    progress(f"Importing {project}")
    run = TranscriptImport(lambda route, fields: server.post(route.split()[1], **fields), project)
    run.run(paths)


def _sessions_found(server: Server, route: str, asked: Question) -> list[str]:
    fields = {"query": asked.question, "project": asked.project, "format": "compact"}
    hits = server.post(route, **fields, limit=_HITS, stories=0)["results"]
    return [hit["sessionId"] for hit in hits]


def _story_cost(server: Server, questions: Sequence[Question]) -> str:
    clock, times = server.processor_clock(), defaultdict(list)
    for asked, stories in product(questions, (0, 3)):
        start = clock()
        fields = {"query": asked.question, "project": asked.project, "format": "compact"}
        server.post("/search", **fields, limit=10, stories=stories)
        times[stories].append(1000 * (clock() - start))
    bare, told = map(median, times.values())
    return f"Median processor time of a search: {bare:.0f} ms, and {told:.0f} ms with three stories"


def _notes_among_work(server: Server, questions: Sequence[Question]) -> list[list[str]]:
    """Whether saved notes are found among a project's sessions, and keep out of their way."""

    def leading(project: str, query: str) -> set[str]:
        fields = {"query": query, "project": project, "format": "compact", "stories": 0}
        return {hit["obsId"] for hit in server.post("/search", **fields, limit=3)["results"]}

    found, unasked, in_the_way = [], [], []
    for project in {each.project for each in questions}:
        saved = [server.post("/remember", content=note, project=project) for note in notes.NOTES]
        ids = [each["memory"]["id"] for each in saved]
        server.wait_until_idle()
        pairs = zip(ids, notes.QUESTIONS, strict=True)
        found += [note in leading(project, query) for note, query in pairs]
        unasked += [not leading(project, query).isdisjoint(ids) for query in notes.UNANSWERABLE]
        own = [each.question for each in questions if each.project == project and each.sessions]
        in_the_way += [not leading(project, query).isdisjoint(ids) for query in own]
        for note in ids:
            server.post("/forget", memoryId=note)
    return [
        ["The note that was asked for is in the first three", _share(found)],
        ["No note answers, yet one is in the first three", _share(unasked)],
        ["A session answers, yet a note is in the first three", _share(in_the_way)],
    ]


def _baseline(transcripts: dict[str, list[Path]]) -> Search:
    indexes = {}
    for project, paths in transcripts.items():
        said = defaultdict(str)
        for path in paths:
            reader = reader_for(path)
            for event in reader.read(TranscriptFile(path)) if reader else ():
                if key := {PROMPT: "prompt", REPLY: "message"}.get(event["hookType"]):
                    said[event["sessionId"]] += f"{event['data'][key]}\n"
        indexes[project] = list(said), Bm25(list(said.values()))

    def search(asked: Question) -> list[str]:
        sessions, bm25 = indexes[asked.project]
        return [sessions[place] for place in bm25.search(asked.question, _HITS)]

    return search


def _figures(search: Search, questions: Sequence[Question]) -> list[str]:
    found = [(each.sessions, list(dict.fromkeys(search(each)))) for each in questions]
    outcomes = (
        *([not set(right).isdisjoint(got[:n]) for right, got in found if right] for n in (1, 5)),
        [not got for right, got in found if right],
        [bool(got) for right, got in found if not right],
    )
    return list(map(_share, outcomes))


def _share(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes) / len(outcomes):.0%} ({sum(outcomes)} of {len(outcomes)})"


if __name__ == "__main__":
    main()
