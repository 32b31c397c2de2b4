"""Reading records through the catalog, as one agent is allowed to see them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import cast

from pydantic import ValidationError

from agentmemory.common.clock import from_millis, to_millis
from agentmemory.common.errors import NotFoundError
from agentmemory.store.backend import Reading
from agentmemory.store.parsed_lately import PARSED_LATELY
from agentmemory.store.query import ALL_STATES, EVERY_AGENT, Grouping, Query, Selection
from agentmemory.store.record import KINDS, Record
from agentmemory.store.results import Group, Key, Keywords, Presence, R, Version

_EVERYTHING = Query()
_BATCH = 200


def _names(kind: type[Record]) -> list[str]:
    if kind is Record:
        return [name for name, each in KINDS.items() if each.portable]
    return [kind.kind]


class Reader:
    """Pass `Record` itself as the kind to read across all kinds of the user's records."""

    _hidden = False

    def __init__(self, reading: Reading, agent_ids: Sequence[str] | None = None) -> None:
        self._reading = reading
        # The catalog owners this reader sees, or None for all of them.
        self.agent_ids = None if agent_ids is None else (*agent_ids, EVERY_AGENT)

    def seen_by(self, agent_ids: Sequence[str]) -> "Reader":
        """A reader of only these owners' records, and those that every agent may read."""
        return Reader(self._reading, agent_ids)

    def _selection(self, kind: type[Record], query: Query) -> Selection:
        return Selection(_names(kind), query, self.agent_ids, self._hidden)

    def _among(self, kinds: Sequence[type[Record]], query: Query) -> Selection:
        return Selection([kind.kind for kind in kinds], query, self.agent_ids)

    def _parse(self, kind: type[R], value: str) -> R:
        try:
            return kind.model_validate_json(value)
        except ValidationError as error:
            if error.errors()[0]["type"] != "json_invalid":
                raise
        raise self._reading.damage(f"a stored {kind.kind} is not JSON")

    def _parse_once(self, kind: type[R], value: str) -> R:
        return PARSED_LATELY.parse(kind, value, self._parse)

    def get(self, kind: type[R], record_id: str) -> R | None:
        """Return a record by id, in any state."""
        for name, owner, value in self._reading.by_id(record_id, self._hidden):
            if name in _names(kind) and (self.agent_ids is None or owner in self.agent_ids):
                return cast(R, self._parse(KINDS[name], value))
        return None

    def require(self, kind: type[R], record_id: str) -> R:
        record = self.get(kind, record_id)
        if record is None:
            noun = "record" if kind is Record else kind.kind.replace("_", " ")
            raise NotFoundError(f"No {noun} has the id {record_id!r}. List or search to find it.")
        return record

    def numbered(self, kind: type[R], query: Query = _EVERYTHING) -> dict[int, R]:
        """Return matching records in order, by catalog seq."""
        rows = self._reading.values(self._selection(kind, query))
        parse = self._parse_once if query.reread else self._parse
        return {seq: cast(R, parse(KINDS[name], value)) for seq, name, value in rows}

    def find(self, kind: type[R], query: Query = _EVERYTHING) -> list[R]:
        return list(self.numbered(kind, query).values())

    def first(self, kind: type[R], query: Query = _EVERYTHING) -> R | None:
        return next(iter(self.find(kind, replace(query, limit=1))), None)

    def seqs(self, kind: type[Record], query: Query = _EVERYTHING) -> list[int]:
        return self._reading.seqs(self._selection(kind, query))

    def keys(self, kind: type[Record], query: Query) -> list[Key]:
        """Name every match, in no order."""
        return self._reading.keys(self._selection(kind, query))

    def stream(self, kind: type[R], query: Query = _EVERYTHING) -> Iterator[R]:
        """Yield any number of records, holding a few at a time. Writing meanwhile is safe."""
        seqs = self.seqs(kind, query)
        batch = Query(states=ALL_STATES, order=query.order, reread=query.reread)
        for start in range(0, len(seqs), _BATCH):
            yield from self.find(kind, replace(batch, seqs=seqs[start : start + _BATCH]))

    def count(self, kind: type[Record], query: Query = _EVERYTHING) -> int:
        """Count every match, whatever the query's limit and offset."""
        return self._reading.count(self._selection(kind, query))

    def groups(self, kind: type[Record], by: Grouping, query: Query = _EVERYTHING) -> list[Group]:
        """Count matches by one catalog column, most recently active first."""
        rows = self._reading.groups(self._selection(kind, query), by)
        return [Group(name or "", count, from_millis(time)) for name, count, time in rows]

    def tag_counts(
        self, kind: type[Record], prefix: str, query: Query = _EVERYTHING
    ) -> list[Group]:
        """Count the tags with this prefix on matching records, most frequent first."""
        rows = self._reading.tag_counts(self._selection(kind, query), prefix)
        return [Group(tag[len(prefix) :], count, from_millis(time)) for tag, count, time in rows]

    def file_counts(self, kind: type[Record], query: Query) -> dict[str, int]:
        """How many matching records name each file, in the order of the paths."""
        return dict(sorted(self._reading.file_counts(self._selection(kind, query)).items()))

    def versions(self, record: R) -> list[Version[R]]:
        """Return a record's earlier versions, oldest first."""
        return [
            Version(self._parse(type(record), value), from_millis(at), agent)
            for value, at, agent in self._reading.versions(record.kind, record.id)
        ]

    def as_of(self, record: R, moment: datetime) -> R | None:
        """Return a record as it stood at a moment, or None if it dates from later."""
        later = (version for version in self.versions(record) if version.replaced_at > moment)
        then = next((version.record for version in later), record)
        return then if then.entry().time <= moment else None

    def replaced_between(self, kind: type[R], start: datetime, end: datetime) -> list[R]:
        """Return the present form of the records that got a new version in (start, end]."""
        ids = self._reading.replaced(None, to_millis(start), to_millis(end))
        return self.find(kind, Query(ids=ids, states=ALL_STATES))

    def forgotten_at(self, kind: type[Record], record_id: str) -> datetime | None:
        """When a record with this id was deleted; imports ask, so as not to revive it."""
        at = self._reading.forgotten_at(kind.kind, record_id)
        return None if at is None else from_millis(at)

    def presence(self, kind: type[Record], ids: Sequence[str], tags: Sequence[str]) -> Presence:
        """Which of these are in use, by any agent and in any state. One query asks for all."""
        return self._reading.presence(kind.kind, ids, tags)

    def last_seq(self) -> int:
        return self._reading.last_seq()

    def keywords(self, seqs: Sequence[int]) -> list[Keywords]:
        """The terms of those of the records that exist and are searchable, in the order given."""
        return self._reading.keywords(seqs)

    def match(
        self, kind: type[Record], terms: Sequence[str], query: Query, limit: int
    ) -> dict[int, float]:
        """Return the BM25 score by seq of the best records in scope that hold any of the terms."""
        return self._reading.match(self._selection(kind, query), terms, limit)

    def likely(
        self, kinds: Sequence[type[Record]], terms: Sequence[str], query: Query, limit: int
    ) -> list[int]:
        """Like `match`, but roughly and with no scores, so that it stays quick in a huge store."""
        return self._reading.likely(self._among(kinds, query), terms, limit)

    def nearest(
        self, kinds: Sequence[type[Record]], model: str, vector: bytes, query: Query, limit: int
    ) -> list[int]:
        """Records in scope that are roughly closest in meaning. Only PostgreSQL can tell."""
        return self._reading.nearest(self._among(kinds, query), model, vector, limit)

    def some(self, kind: type[Record], query: Query, limit: int) -> list[int]:
        """The seqs of up to this many matches, whichever are quickest to find."""
        return self._reading.some(self._selection(kind, query), limit)

    def timed(self, kind: type[Record], query: Query) -> Iterator[list[tuple[int, int]]]:
        """Yield the seq and the time in milliseconds of the newest matches, in batches."""
        return self._reading.timed(self._selection(kind, query))

    def unembedded(self, kinds: Sequence[type[Record]], query: Query, model: str) -> list[int]:
        """The searchable matches that have no vector of this model, the last stored first."""
        return self._reading.unembedded(self._among(kinds, query), model)

    def seqs_with_versions(self, kind: type[Record], query: Query) -> list[int]:
        return self._reading.seqs_with_versions(self._selection(kind, query))

    def tombstones(self) -> Iterator[tuple[str, str, datetime]]:
        """Yield the kind, id and time of every deletion."""
        for kind, record_id, at in self._reading.tombstones():
            yield kind, record_id, from_millis(at)

    def forgotten_among(self, ids: Sequence[str]) -> frozenset[str]:
        """The ids, of any kind, that were deleted and name no record now."""
        return self._reading.forgotten_among(ids)


class HiddenReader(Reader):
    """Sees only the records that are forgotten and wait to be erased."""

    _hidden = True

    def waiting(self, limit: int) -> list[int]:
        """Their seqs, oldest first."""
        return self._reading.hidden_seqs(limit)

    def total(self) -> int:
        return self._reading.hidden_total()
