"""Reading the store as it stood at an earlier moment, from the versions that writes keep."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import cast

from agentmemory.common.clock import to_millis
from agentmemory.store.query import ALL_STATES, Query, source_tag
from agentmemory.store.reader import Reader
from agentmemory.store.record import Record
from agentmemory.store.results import R

_EVERYTHING = Query()


class PastReader(Reader):
    """`get`, `find`, `stream` and `count` answer as of `moment`. What was forgotten stays gone.

    Records that have not changed since are read through the catalog as usual, so the cost
    follows the number of changes and not the size of the store.
    """

    def __init__(self, present: Reader, moment: datetime) -> None:
        super().__init__(present._reading)
        self.agent_ids = present.agent_ids
        self.moment = moment
        self._present = present
        self._changed: dict[type[Record], dict[int, Record | None]] = {}

    def get(self, kind: type[R], record_id: str) -> R | None:
        record = self._present.get(kind, record_id)
        return record and self._present.as_of(record, self.moment)

    def numbered(self, kind: type[R], query: Query = _EVERYTHING) -> dict[int, R]:
        changed = self._changed_since(kind)
        end = None if query.limit is None else query.offset + query.limit
        widened = replace(self._until(query), offset=0, limit=end and end + len(changed))
        found = {
            seq: record
            for seq, record in self._present.numbered(kind, widened).items()
            if seq not in changed
        }
        found |= self._earlier_matches(kind, query)
        ordered = sorted(
            found.items(),
            key=lambda pair: _position(pair[0], pair[1], query),
            reverse=query.order in ("newest", "highest"),
        )
        return dict(ordered[query.offset : end])

    def stream(self, kind: type[R], query: Query = _EVERYTHING) -> Iterator[R]:
        return iter(self.find(kind, query))

    def count(self, kind: type[Record], query: Query = _EVERYTHING) -> int:
        changed = [
            seq for seq in self._changed_since(kind) if query.seqs is None or seq in query.seqs
        ]
        return (
            self._present.count(kind, self._until(query))
            - self._present.count(kind, replace(self._until(query), seqs=changed))
            + len(self._earlier_matches(kind, query))
        )

    def _until(self, query: Query) -> Query:
        end = self.moment + timedelta(milliseconds=1)
        return replace(query, before=min(query.before or end, end))

    def _changed_since(self, kind: type[Record]) -> dict[int, Record | None]:
        """The form that each record had then, for those that have another now."""
        if kind not in self._changed:
            name = None if kind is Record else kind.kind
            ids = self._reading.replaced(name, to_millis(self.moment), None)
            query = Query(ids=ids, states=ALL_STATES)
            self._changed[kind] = {
                seq: self._present.as_of(record, self.moment)
                for seq, record in self._present.numbered(kind, query).items()
            }
        return self._changed[kind]

    def _earlier_matches(self, kind: type[R], query: Query) -> dict[int, R]:
        return {
            seq: cast(R, record)
            for seq, record in self._changed_since(kind).items()
            if record and _matches(seq, record, query)
        }


def _matches(seq: int, record: Record, query: Query) -> bool:
    """`selection`, for a version that the catalog no longer describes."""
    entry = record.entry()
    projects = (query.project, None) if query.include_global else (query.project,)
    memberships = (
        (record.id, query.ids),
        (seq, query.seqs),
        (entry.type, query.types),
        (entry.status, query.statuses),
        (entry.state, query.states),
    )
    tags = {*entry.tags, *map(source_tag, entry.sources)}
    return (
        all(allowed is None or value in allowed for value, allowed in memberships)
        and (query.project is None or (entry.project or None) in projects)
        and query.session_id in (None, entry.session_id)
        and (query.tags is None or not tags.isdisjoint(query.tags))
        and (query.after is None or entry.time >= query.after)
        and (query.before is None or entry.time < query.before)
        and (query.min_rank is None or entry.rank >= query.min_rank)
        and (
            query.expired_by is None
            or (entry.expires_at is not None and entry.expires_at <= query.expired_by)
        )
    )


def _position(seq: int, record: Record, query: Query) -> tuple[float, int, int]:
    if query.order == "stored":
        return 0, 0, seq
    entry = record.entry()
    return entry.rank if query.order in ("highest", "lowest") else 0, to_millis(entry.time), seq
