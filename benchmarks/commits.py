"""Whether a commit's subject finds the session that made it. `python -m benchmarks.commits`."""

import argparse
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

from agentmemory.agents.discovery import files_under
from agentmemory.capture.importing.api import OUTCOMES
from agentmemory.capture.importing.run import TranscriptImport
from benchmarks.datasets import Post
from benchmarks.harness import machine, print_table, progress, serve

# What git prints when it has made a commit.
_COMMITTED = re.compile(r"^\[[^\]\n]+ [0-9a-f]{7,40}\] (.+)", re.MULTILINE)
_PLACES = (1, 5)
_HITS = 100
_NOTHING_STORED = {**dict.fromkeys(OUTCOMES, 0), "sessions": {}, "marks": {}}

# The sessions that made a commit with each subject.
Subjects = dict[str, set[str]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="each holds one project's sessions")
    parser.add_argument("--keywords-only", action="store_true", help="skip the slow embedding")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the store between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = arguments.keep or Path(scratch)
        with serve(home, AGENTMEMORY_EMBEDDINGS="off") as server:
            projects = {each.name: store_sessions(server.post, each) for each in arguments.folders}
            server.wait_until_idle()
            _report("Embeddings off", server.post, projects)
        if not arguments.keywords_only:
            with serve(home, AGENTMEMORY_EMBEDDINGS="local") as server:
                progress("Waiting for the server to embed them")
                server.wait_until_idle()
                _report("Default", server.post, projects)
    print(f"\n{machine()}")


def store_sessions(post: Post, folder: Path) -> Subjects:
    """Import a project, but for every event that holds the subject of one of its commits."""
    progress(f"Storing {folder.name}")
    subjects = _subjects(folder)

    def send(route: str, fields: Mapping[str, Any]) -> Any:
        if "events" in fields:
            kept = [each for each in fields["events"] if not _holds_any(each["data"], subjects)]
            if not kept:
                return _NOTHING_STORED
            fields = {**fields, "events": kept}
        return post(route.removeprefix("POST "), **fields)

    TranscriptImport(send, folder.name).run(files_under(folder))
    return subjects


def _subjects(folder: Path) -> Subjects:
    subjects = defaultdict(set)

    def note(route: str, fields: Mapping[str, Any]) -> Any:
        for event in fields.get("events", ()):
            if any("commit" in text for text in _texts(event["data"].get("tool_input"))):
                for subject in _COMMITTED.findall("\n".join(_texts(event["data"]))):
                    subjects[subject.strip()].add(event["sessionId"])
        return _NOTHING_STORED

    TranscriptImport(note, folder.name).run(files_under(folder))
    return dict(subjects)


def _holds_any(value: object, subjects: Subjects) -> bool:
    """As whole words, or a commit named "init" would hide every "definition"."""
    return any(
        subject in text and re.search(rf"(?<!\w){re.escape(subject)}(?!\w)", text)
        for text in _texts(value)
        for subject in subjects
    )


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _report(title: str, post: Post, projects: Mapping[str, Subjects]) -> None:
    places = {
        project: [_place(post, project, *each) for each in subjects.items()]
        for project, subjects in projects.items()
    }
    places["All"] = [place for each in places.values() for place in each]
    print_table(
        [title, "Commits", "First", "In the first five"],
        [[name, len(each), *_shares(each)] for name, each in places.items() if each],
    )


def _place(post: Post, project: str, subject: str, right: set[str]) -> int:
    """Where the right session comes among the distinct sessions of the hits, from 1."""
    reply = post(
        "/search", query=subject, project=project, limit=_HITS, format="compact", stories=0
    )
    sessions = dict.fromkeys(hit["sessionId"] for hit in reply["results"])
    return next((place for place, each in enumerate(sessions, 1) if each in right), _HITS + 1)


def _shares(places: Sequence[int]) -> list[str]:
    return [f"{mean(place <= most for place in places):.1%}" for most in _PLACES]


if __name__ == "__main__":
    main()
