"""Reading records through the catalog, as one agent is allowed to see them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Literal, cast

from pydantic import ValidationError

from agentmemory.common.clock import from_millis, to_millis
from agentmemory.common.errors import NotFoundError
from agentmemory.store.query import ALL_STATES, EVERY_AGENT, Query
from agentmemory.store.record import KINDS, Record
from agentmemory.store.results import Group, Key, Keywords, R, Version
from agentmemory.store.sqlite.database import Database
from agentmemory.store.sqlite.indexes import keywords, search_candidates, tallies
from agentmemory.store.sqlite.selection import HIDDEN, ORDERINGS, VISIBLE, selection

_EVERYTHING = Query()
_BATCH = 200
_TOMBSTONE_BATCH = 500
_FORGOTTEN = (
    "SELECT id, kind, deleted_at FROM tombstones UNION ALL"
    " SELECT id, kind, forgotten_at FROM catalog CROSS JOIN erasures USING (seq)"
)
_GROUPINGS = {
    "kind": "c.kind",
    "project": "c.project",
    "agent": "c.agent_id",
    "session": "c.session_id",
    "type": "c.type",
    "status": "c.status",
    "day": "date(c.time / 1000, 'unixepoch')",
}
Grouping = Literal["kind", "project", "agent", "session", "type", "status", "day"]


def _names(kind: type[Record]) -> list[str]:
    if kind is Record:
        return [name for name, each in KINDS.items() if each.portable]
    return [kind.kind]


class Reader:
    """Pass `Record` itself as the kind to read across all kinds of the user's records."""

    _showing = VISIBLE

    def __init__(self, database: Database, agent_ids: Sequence[str] | None = None) -> None:
        self._database = database
        # The catalog owners this reader sees, or None for all of them.
        self.agent_ids = None if agent_ids is None else (*agent_ids, EVERY_AGENT)

    def seen_by(self, agent_ids: Sequence[str]) -> "Reader":
        """A reader of only these owners' records, and those that every agent may read."""
        return Reader(self._database, agent_ids)

    def _selection(self, kind: type[Record], query: Query) -> tuple[str, list[object]]:
        return selection(_names(kind), query, self.agent_ids, self._showing)

    def _parse(self, kind: type[R], value: str) -> R:
        try:
            return kind.model_validate_json(value)
        except ValidationError as error:
            if error.errors()[0]["type"] != "json_invalid":
                raise
        raise self._database.damage(f"a stored {kind.kind} is not JSON")

    def get(self, kind: type[R], record_id: str) -> R | None:
        """Return a record by id, in any state."""
        rows = self._database.rows(
            "SELECT c.kind, c.agent_id, kv.value FROM catalog c CROSS JOIN kv_store kv"
            f" USING (scope, key) WHERE c.id = ? AND {self._showing}",
            (record_id,),
        )
        for name, owner, value in rows:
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
        source, parameters = self._selection(kind, query)
        order = ORDERINGS[query.order]
        # Paging comes before the join, so that skipped records are never read.
        rows = self._database.rows(
            "SELECT c.seq, line.kind, kv.value FROM"
            f" (SELECT c.seq, c.time, c.rank FROM {source} ORDER BY {order} LIMIT ? OFFSET ?) c"
            " CROSS JOIN catalog line ON line.seq = c.seq"
            f" CROSS JOIN kv_store kv USING (scope, key) ORDER BY {order}",
            (*parameters, -1 if query.limit is None else query.limit, query.offset),
        )
        return {seq: cast(R, self._parse(KINDS[name], value)) for seq, name, value in rows}

    def find(self, kind: type[R], query: Query = _EVERYTHING) -> list[R]:
        return list(self.numbered(kind, query).values())

    def first(self, kind: type[R], query: Query = _EVERYTHING) -> R | None:
        return next(iter(self.find(kind, replace(query, limit=1))), None)

    def seqs(self, kind: type[Record], query: Query = _EVERYTHING) -> list[int]:
        source, parameters = self._selection(kind, query)
        rows = self._database.rows(
            f"SELECT c.seq FROM {source} ORDER BY {ORDERINGS[query.order]} LIMIT ? OFFSET ?",
            (*parameters, -1 if query.limit is None else query.limit, query.offset),
        )
        return [seq for (seq,) in rows]

    def keys(self, kind: type[Record], query: Query) -> list[Key]:
        """Name every match, in no order."""
        source, parameters = self._selection(kind, query)
        rows = self._database.rows(f"SELECT c.seq, c.kind, c.id FROM {source}", parameters)
        return list(map(Key._make, rows))

    def stream(self, kind: type[R], query: Query = _EVERYTHING) -> Iterator[R]:
        """Yield any number of records, holding a few at a time. Writing meanwhile is safe."""
        seqs = self.seqs(kind, query)
        for start in range(0, len(seqs), _BATCH):
            batch = Query(seqs=seqs[start : start + _BATCH], states=ALL_STATES, order=query.order)
            yield from self.find(kind, batch)

    def count(self, kind: type[Record], query: Query = _EVERYTHING) -> int:
        """Count every match, whatever the query's limit and offset."""
        if self._showing is VISIBLE:
            tallied = tallies.count(self._database, _names(kind), query, self.agent_ids)
            if tallied is not None:
                return tallied
        source, parameters = self._selection(kind, query)
        return int(self._database.rows(f"SELECT count(*) FROM {source}", parameters)[0][0])

    def groups(self, kind: type[Record], by: Grouping, query: Query = _EVERYTHING) -> list[Group]:
        """Count matches by one catalog column, most recently active first."""
        source, parameters = self._selection(kind, query)
        rows = self._database.rows(
            f"SELECT {_GROUPINGS[by]}, count(*), max(c.time) FROM {source}"
            " GROUP BY 1 ORDER BY 3 DESC LIMIT ?",
            (*parameters, -1 if query.limit is None else query.limit),
        )
        return [Group(name or "", count, from_millis(time)) for name, count, time in rows]

    def tag_counts(
        self, kind: type[Record], prefix: str, query: Query = _EVERYTHING
    ) -> list[Group]:
        """Count the tags with this prefix on matching records, most frequent first."""
        source, parameters = self._selection(kind, query)
        rows = self._database.rows(
            f"SELECT t.tag, count(*), max(c.time) FROM (SELECT c.seq, c.time FROM {source}) c"
            " CROSS JOIN tags t ON t.seq = c.seq WHERE t.tag > ? AND t.tag < ?"
            " GROUP BY 1 ORDER BY 2 DESC, 3 DESC LIMIT ?",
            (*parameters, prefix, prefix + "\U0010ffff", query.limit or -1),
        )
        return [Group(tag[len(prefix) :], count, from_millis(time)) for tag, count, time in rows]

    def file_counts(self, kind: type[Record], query: Query) -> dict[str, int]:
        """How many matching records name each file, in the order of the paths."""
        counts = None
        if self._showing is VISIBLE:
            counts = tallies.files(self._database, _names(kind), query, self.agent_ids)
        if counts is None:
            counts = {each.name: each.count for each in self.tag_counts(kind, "file:", query)}
        return dict(sorted(counts.items()))

    def versions(self, record: R) -> list[Version[R]]:
        """Return a record's earlier versions, oldest first."""
        rows = self._database.rows(
            "SELECT value, replaced_at, replaced_by FROM history WHERE id = ? AND kind = ?"
            " ORDER BY replaced_at, number",
            (record.id, record.kind),
        )
        return [
            Version(self._parse(type(record), value), from_millis(at), agent)
            for value, at, agent in rows
        ]

    def as_of(self, record: R, moment: datetime) -> R | None:
        """Return a record as it stood at a moment, or None if it dates from later."""
        later = (version for version in self.versions(record) if version.replaced_at > moment)
        then = next((version.record for version in later), record)
        return then if then.entry().time <= moment else None

    def replaced_between(self, kind: type[R], start: datetime, end: datetime) -> list[R]:
        """Return the present form of the records that got a new version in (start, end]."""
        rows = self._database.rows(
            "SELECT DISTINCT id FROM history WHERE replaced_at > ? AND replaced_at <= ?",
            (to_millis(start), to_millis(end)),
        )
        return self.find(kind, Query(ids=[record_id for (record_id,) in rows], states=ALL_STATES))

    def forgotten_at(self, kind: type[Record], record_id: str) -> datetime | None:
        """When a record with this id was deleted; imports ask, so as not to revive it."""
        rows = self._database.rows(
            f"SELECT deleted_at FROM ({_FORGOTTEN}) WHERE id = ? AND kind = ?",
            (record_id, kind.kind),
        )
        return from_millis(rows[0][0]) if rows else None

    def last_seq(self) -> int:
        return int(self._database.rows("SELECT coalesce(max(seq), 0) FROM catalog")[0][0])

    def keywords(self, seqs: Sequence[int]) -> list[Keywords]:
        """The terms of those of the records that exist and are searchable, in the order given."""
        return keywords.read(self._database, seqs)

    def match(
        self, kind: type[Record], terms: Sequence[str], query: Query, limit: int
    ) -> dict[int, float]:
        """Return the BM25 score by seq of the best records in scope that hold any of the terms."""
        return keywords.match(self._database, self._selection(kind, query), terms, limit)

    def likely(
        self, kinds: Sequence[type[Record]], terms: Sequence[str], query: Query, limit: int
    ) -> list[int]:
        """Like `match`, but roughly and with no scores, so that it stays quick in a huge store."""
        selected = selection([kind.kind for kind in kinds], query, self.agent_ids)
        return search_candidates.likely(self._database, selected, terms, limit)

    def some(self, kind: type[Record], query: Query, limit: int) -> list[int]:
        """The seqs of up to this many matches, whichever are quickest to find."""
        return search_candidates.unordered(self._database, self._selection(kind, query), limit)

    def timed(self, kind: type[Record], query: Query) -> Iterator[list[tuple[int, int]]]:
        """Yield the seq and the time in milliseconds of the newest matches, in batches."""
        selected = self._selection(kind, query)
        return search_candidates.timed(self._database, selected, query.limit or -1)

    def unembedded(self, kinds: Sequence[type[Record]], query: Query, model: str) -> list[int]:
        """The searchable matches that have no vector of this model, the last stored first."""
        selected = selection([kind.kind for kind in kinds], query, self.agent_ids)
        return search_candidates.unembedded(self._database, selected, model, query.limit or -1)

    def seqs_with_versions(self, kind: type[Record], query: Query) -> list[int]:
        source, parameters = self._selection(kind, query)
        rows = self._database.rows(
            f"SELECT c.seq FROM {source} AND EXISTS"
            " (SELECT 1 FROM history h WHERE h.id = c.id AND h.kind = c.kind) ORDER BY c.seq",
            parameters,
        )
        return [seq for (seq,) in rows]

    def tombstones(self) -> Iterator[tuple[str, str, datetime]]:
        """Yield the kind, id and time of every deletion."""
        # The hidden come first. One that is erased meanwhile is then named twice, not missed.
        seq = 0
        while rows := self._database.rows(
            "SELECT seq, kind, id, forgotten_at FROM erasures CROSS JOIN catalog USING (seq)"
            " WHERE seq > ? ORDER BY seq LIMIT ?",
            (seq, _TOMBSTONE_BATCH),
        ):
            yield from ((kind, record_id, from_millis(at)) for _, kind, record_id, at in rows)
            seq = rows[-1][0]
        position = ("", "")
        while rows := self._database.rows(
            "SELECT id, kind, deleted_at FROM tombstones WHERE (id, kind) > (?, ?)"
            " ORDER BY id, kind LIMIT ?",
            (*position, _TOMBSTONE_BATCH),
        ):
            yield from ((kind, record_id, from_millis(at)) for record_id, kind, at in rows)
            position = rows[-1][:2]

    def forgotten_among(self, ids: Sequence[str]) -> frozenset[str]:
        """The ids, of any kind, that were deleted and name no record now."""
        sql = (
            f"SELECT 1 FROM ({_FORGOTTEN}) WHERE id = ?1"
            f" AND NOT EXISTS (SELECT 1 FROM catalog c WHERE c.id = ?1 AND {VISIBLE})"
        )
        return frozenset(each for each in ids if self._database.rows(sql, (each,)))


class HiddenReader(Reader):
    """Sees only the records that are forgotten and wait to be erased."""

    _showing = HIDDEN

    def waiting(self, limit: int) -> list[int]:
        """Their seqs, oldest first."""
        rows = self._database.rows("SELECT seq FROM erasures ORDER BY seq LIMIT ?", (limit,))
        return [seq for (seq,) in rows]

    def total(self) -> int:
        return int(self._database.rows("SELECT count(*) FROM erasures")[0][0])
