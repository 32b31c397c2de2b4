"""Which records to read, said without SQL."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from agentmemory.store.record import Record, State

# Catalog values for "no project", "no agent" and "any agent may read this".
GLOBAL = ""
UNOWNED = ""
EVERY_AGENT = "*"

ALL_STATES = tuple(State)
SEARCHABLE = (State.CURRENT, State.ARCHIVED)

Order = Literal["newest", "oldest", "highest", "lowest", "stored"]
Grouping = Literal["kind", "project", "agent", "session", "type", "status", "day"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    """Which records to read. Conditions combine with AND; a sequence matches any of its items."""

    project: str | None = None
    # Records with no project are global, and pass a project filter unless this is False.
    include_global: bool = True
    session_id: str | None = None
    ids: Sequence[str] | None = None
    seqs: Sequence[int] | None = None
    types: Sequence[str] | None = None
    statuses: Sequence[str] | None = None
    tags: Sequence[str] | None = None
    states: Sequence[State] = (State.CURRENT,)
    after: datetime | None = None  # Inclusive.
    before: datetime | None = None  # Exclusive.
    min_rank: float | None = None
    expired_by: datetime | None = None
    order: Order = "newest"
    limit: int | None = None
    offset: int = 0
    # They will soon be read again, so the same objects may be handed to several callers.
    reread: bool = False


class Selection(NamedTuple):
    """A query as a database gets it."""

    kinds: Sequence[str]
    query: Query
    # The catalog owners that the reader sees, or None for all of them.
    owners: Sequence[str] | None
    # Only the records that are forgotten and wait to be erased, in place of all the others.
    hidden: bool = False


def source_tag(record_id: str) -> str:
    """The tag carried by every record derived from this one."""
    return f"source:{record_id}"


def owner_of(record: Record) -> str:
    """The catalog's agent_id for a record."""
    return record.agent_id or (EVERY_AGENT if record.shared else UNOWNED)
