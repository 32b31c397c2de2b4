"""The plain values that the store hands out beside records."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, NamedTuple, TypeVar

from agentmemory.common.clock import to_millis
from agentmemory.store.query import (
    GLOBAL,
    owner_of,
)
from agentmemory.store.record import Record


class Key(NamedTuple):
    """Enough to name a record without reading it."""

    seq: int
    kind: str
    id: str


class Presence(NamedTuple):
    """Of the ids and tags that were asked about."""

    stored: set[str]
    forgotten: set[str]
    # Those that a stored record has.
    tags: set[str]


class Keywords(NamedTuple):
    """A searchable record's terms, joined by spaces, with its line in the catalog."""

    seq: int
    kind: str
    project: str
    agent: str
    session: str | None
    type: str | None
    state: int
    time: int
    expires_at: int | None
    terms: str


def keywords_of(record: Record, seq: int = 0, terms: Sequence[str] = ()) -> Keywords:
    """For a record that is not in the index, such as an earlier version."""
    entry = record.entry()
    return Keywords(
        seq,
        record.kind,
        entry.project or GLOBAL,
        owner_of(record),
        entry.session_id,
        entry.type,
        entry.state,
        to_millis(entry.time),
        to_millis(entry.expires_at) if entry.expires_at else None,
        " ".join(terms),
    )


@dataclass(frozen=True, slots=True)
class Claim:
    id: int
    name: str
    key: str
    attempts: int
    # How often the job had been asked for; if that grows while it runs, it runs again.
    requests: int


@dataclass(frozen=True, slots=True)
class JobCounts:
    pending: int
    retrying: int
    failed: int
    last_error: str | None


@dataclass(frozen=True, slots=True)
class AuditEntry:
    number: int
    time: datetime
    agent_id: str
    operation: str
    target_ids: list[str]
    author: str | None = None


@dataclass(slots=True)
class Rebuilt:
    indexed: int = 0
    # "scope/key" of rows that are no record of ours. They stay in kv_store untouched.
    unreadable: list[str] = field(default_factory=list)


R = TypeVar("R", bound=Record)


@dataclass(frozen=True, slots=True)
class Version(Generic[R]):
    """An earlier form of a record, and when and by whom it was replaced."""

    record: R
    replaced_at: datetime
    replaced_by: str


@dataclass(frozen=True, slots=True)
class Group:
    name: str
    count: int
    latest: datetime
