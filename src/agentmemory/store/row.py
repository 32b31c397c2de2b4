"""A record as a database keeps it: its value, its line in the catalog, its tags and its terms."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from agentmemory.common.clock import to_millis
from agentmemory.store.query import GLOBAL, owner_of, source_tag
from agentmemory.store.record import KINDS, Record

Analyze = Callable[[str], list[str]]
Step = Literal["raw", "compressed", "created", "updated", "deleted"]


class Line(NamedTuple):
    """The catalog's columns. Times are in milliseconds."""

    scope: str
    key: str
    project: str
    agent_id: str
    session_id: str | None
    type: str | None
    status: str | None
    rank: float
    state: int
    time: int
    expires_at: int | None


class Row(NamedTuple):
    kind: str
    id: str
    value: str
    line: Line
    tags: frozenset[str]
    # Joined by spaces. None for a kind that is never searched.
    terms: str | None


class Located(NamedTuple):
    """Where a stored record is."""

    seq: int
    # Set while it is hidden and waits to be erased.
    forgotten_at: int | None
    line: Line


def row_of(record: Record, value: str, analyze: Analyze) -> Row:
    """Reads no database, so it can run before the write lock is taken."""
    return row_with_terms(record, value, terms_of(record, analyze))


def terms_of(record: Record, analyze: Analyze) -> str | None:
    """Most of the work of a row."""
    if type(record).document is Record.document:
        return None
    document = record.document()
    return " ".join(analyze(document.full_text())) if document else ""


def row_with_terms(record: Record, value: str, terms: str | None) -> Row:
    entry = record.entry()
    line = Line(
        *record.address(),
        entry.project or GLOBAL,
        owner_of(record),
        entry.session_id,
        entry.type,
        entry.status,
        entry.rank,
        int(entry.state),
        to_millis(entry.time),
        to_millis(entry.expires_at) if entry.expires_at else None,
    )
    tags = frozenset((*entry.tags, *map(source_tag, entry.sources)))
    return Row(record.kind, record.id, value, line, tags, terms)


class Change(NamedTuple):
    """One record written or deleted, as listeners hear of it after the commit.

    It holds none of the record's text, so keeping one cannot outlive a forget.
    """

    seq: int
    kind: str
    id: str
    project: str
    owner: str
    session_id: str | None
    type: str | None
    time: int
    created: bool
    deleted: bool
    # A counter or the like, not worth an earlier version or a live frame.
    minor: bool
    # It has keywords, and they are new or differ from before.
    new_terms: bool


def change_of(
    seq: int,
    named: Row | Record,
    line: Line,
    *,
    created: bool = False,
    deleted: bool = False,
    minor: bool = False,
    new_terms: bool = False,
) -> Change:
    where = (line.project, line.agent_id, line.session_id, line.type, line.time)
    return Change(seq, named.kind, named.id, *where, created, deleted, minor, new_terms)


def steps_of(change: Change) -> tuple[Step, ...]:
    """The frames that a change makes in the live stream. Servers that share a store count alike."""
    kind = KINDS.get(change.kind)
    if change.minor or (kind and not kind.portable):
        return ()
    if change.deleted:
        return ("deleted",)
    if not change.created:
        return ("updated",)
    return ("raw", "compressed") if change.kind == "observation" else ("created",)
