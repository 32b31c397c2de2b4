"""Marks a memory as possibly stale when one of its files was edited after it was saved.

The mark is worked out on reading. So it costs capture nothing, and it is right whatever the order
in which edits arrive, and after one is forgotten.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta
from pathlib import PureWindowsPath

from agentmemory.capture.records import Observation
from agentmemory.common.text import listed, one_line
from agentmemory.common.tool_calls.call import ToolKind
from agentmemory.core.budget import as_code
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory
from agentmemory.store.as_of import PastReader
from agentmemory.store.query import SEARCHABLE, Query
from agentmemory.store.record import Model, Record, Timestamp

EDITS = (ToolKind.EDIT.value, ToolKind.WRITE.value)

_FILE_TAG = "file:"
_MOST_FILES = 50
_DEEPEST_PATH = 12


class Staleness(Model):
    files: list[str]
    # The latest of the edits.
    since: Timestamp


def stale_marks(call: Call, records: Iterable[Record]) -> dict[str, Staleness]:
    """The marks by id, for those of the records that are memories and have one."""
    by_project: dict[str | None, list[Memory]] = defaultdict(list)
    for record in records:
        if isinstance(record, Memory) and record.files and record.is_latest:
            by_project[record.project].append(record)
    marks: dict[str, Staleness] = {}
    for project, memories in by_project.items():
        marks |= _marks_in(call, project, memories)
    return marks


def caveats(memory: Memory, stale: Staleness | None, unmerged: str | None = None) -> str:
    """Sentences to follow a memory's text wherever an agent is told it."""
    text = ""
    if memory.when:
        text += f" Applies when: {one_line(memory.when, 160).rstrip('.')}."
    if memory.when_not:
        text += f" Not when: {one_line(memory.when_not, 160).rstrip('.')}."
    if memory.confidence in ("hypothesis", "experimental"):
        text += f" Unverified ({memory.confidence})."
    if unmerged:
        text += f" Saved on branch {as_code(unmerged, 80)}, which git shows as not merged."
    if stale:
        files = one_line(listed(stale.files, 2), 200)
        text += f" Possibly stale: {files} edited {stale.since:%Y-%m-%d}."
    return text


def _marks_in(call: Call, project: str | None, memories: list[Memory]) -> dict[str, Staleness]:
    spellings = {
        path: _spellings(path) for memory in memories for path in memory.files[:_MOST_FILES]
    }
    edits = Query(
        project=project,
        types=EDITS,
        states=SEARCHABLE,
        tags=[_FILE_TAG + name for names in spellings.values() for name in names],
        after=min(memory.known_true_at for memory in memories),
    )
    if isinstance(call.records, PastReader):
        edits = replace(edits, before=call.records.moment + timedelta(milliseconds=1))
    last_edits = {
        group.name: group.latest for group in call.records.tag_counts(Observation, _FILE_TAG, edits)
    }
    marks = {}
    for memory in memories:
        edited = {
            path: last_edits[name]
            for path in memory.files[:_MOST_FILES]
            for name in spellings[path]
            if name in last_edits and last_edits[name] > memory.known_true_at
        }
        if edited:
            marks[memory.id] = Staleness(files=list(edited), since=max(edited.values()))
    return marks


def _spellings(path: str) -> set[str]:
    """Edits are recorded relative to the project, whose root an absolute path does not show."""
    parsed = PureWindowsPath(path)  # Reads both kinds of slash.
    if not parsed.anchor:
        return {path, parsed.as_posix()}
    parts = parsed.parts[1:][-_DEEPEST_PATH:]
    return {path, *("/".join(parts[start:]) for start in range(len(parts)))}
