"""What a stored record is, and what it tells the indexes about itself."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, PlainSerializer, WithJsonSchema
from pydantic.alias_generators import to_camel

from agentmemory.common.clock import normalized, to_iso, to_millis


def _storable_time(moment: datetime) -> datetime:
    # The margin keeps date arithmetic and local-time conversion from overflowing later.
    if 1000 <= moment.year <= 9000 and 1000 <= (moment := normalized(moment)).year <= 9000:
        return moment
    raise ValueError("use a year between 1000 and 9000")


Timestamp = Annotated[
    datetime,
    AfterValidator(_storable_time),
    PlainSerializer(to_iso, return_type=str, when_used="json"),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]


class Model(BaseModel):
    """snake_case in Python and camelCase in JSON; either spelling is accepted."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


class State(IntEnum):
    CURRENT = 0
    ARCHIVED = 1  # Out of default lists, still searchable.
    RETIRED = 2  # Superseded: kept for history only.


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """A record's line in the catalog: everything it can be filtered and ordered by."""

    time: datetime
    project: str | None = None
    session_id: str | None = None
    type: str | None = None
    status: str | None = None
    rank: float = 0
    state: State = State.CURRENT
    expires_at: datetime | None = None
    # Exact-match labels, such as "file:src/auth.ts".
    tags: Sequence[str] = ()
    # Ids of the records this one was derived from. Forgetting one of them reaches this record.
    sources: Sequence[str] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Document:
    """A record as search indexes and shows it."""

    title: str
    text: str
    files: Sequence[str] = ()
    concepts: Sequence[str] = ()
    importance: float = 5

    def full_text(self) -> str:
        # A title cut from the text would count its words twice.
        opening = " ".join(self.text[:1000].split())
        title = "" if opening.startswith(self.title.rstrip("…")) else self.title
        return "\n".join(filter(None, (title, self.text, *self.files, *self.concepts)))


KINDS: dict[str, type["Record"]] = {}


class Record(Model):
    """Base of everything stored. A subclass that sets `kind` is known to export and erasure."""

    # Fields from a newer release or another server survive a round trip.
    model_config = ConfigDict(extra="allow")

    kind: ClassVar[str]
    # The kv_store scope. Kinds whose scope varies name its prefix here, and override `address`.
    namespace: ClassVar[str]
    # Whether every agent sees a record of this kind that no agent owns.
    shared: ClassVar[bool] = False
    # False for what belongs to this installation, not to the user's memory, such as tokens.
    portable: ClassVar[bool] = True
    # False for what the server works out, whose author is not whoever happened to set that off.
    signed: ClassVar[bool] = True
    # The JSON field from which on a database may compress a long value. Those before it must be
    # strings or numbers.
    bulk_starts_at: ClassVar[str | None] = None

    id: str
    agent_id: str | None = None
    # The holder of the token that created it. `Transaction` sets it and keeps it.
    author: str | None = None

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "kind" in cls.__dict__:
            KINDS[cls.kind] = cls

    def address(self) -> tuple[str, str]:
        """The (scope, key) of this record in kv_store."""
        return self.namespace, self.id

    def entry(self) -> Entry:
        raise NotImplementedError

    def document(self) -> Document | None:
        """What search indexes, or None to stay out of search."""
        return None

    def weight(self, now: datetime) -> float:
        """A multiplier on this record's search score."""
        return 1.0

    def holds_at(self, moment: datetime) -> bool | None:
        """Whether it was true then, for a kind with dates of its own, such as a fact. Else None."""
        return None

    def without_sources(self, forgotten: frozenset[str]) -> Self | None:
        """What remains once these of its sources are forgotten. By default nothing does."""
        return None

    def moved_to(self, project: str) -> Self:
        """This record under another project's name. Its id may change with it."""
        return self.changed(project=project)

    def changed(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)


def kind_of_scope(scope: str) -> type[Record] | None:
    matches = [
        kind
        for kind in KINDS.values()
        if scope == kind.namespace or scope.startswith(kind.namespace + ":")
    ]
    return max(matches, key=lambda kind: len(kind.namespace), default=None)


def new_id(prefix: str, now: datetime, suffix: str | None = None) -> str:
    """Return `<prefix>_<milliseconds in base 36>_<12 hex digits>`, the form clients know."""
    millis, digits = max(to_millis(now), 1), ""
    while millis:
        millis, digit = divmod(millis, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{prefix}_{digits}_{suffix or os.urandom(6).hex()}"


def short_hash(*parts: str | None) -> str:
    """Sixteen hex digits that stand for these texts, for ids and tags."""
    return hashlib.sha256("\0".join(part or "" for part in parts).encode()).hexdigest()[:16]
