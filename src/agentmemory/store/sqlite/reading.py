"""The queries behind `Reader`."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from agentmemory.common.errors import StorageError
from agentmemory.store.query import Grouping, Selection
from agentmemory.store.results import Key, Keywords, Presence
from agentmemory.store.sqlite.database import Database
from agentmemory.store.sqlite.indexes import keywords, search_candidates, tallies
from agentmemory.store.sqlite.packing import VALUE_AND_REST, whole
from agentmemory.store.sqlite.selection import HIDDEN, ORDERINGS, VISIBLE, selection

_TOMBSTONE_BATCH = 500
_FORGOTTEN = (
    "SELECT id, kind, deleted_at FROM tombstones UNION ALL"
    " SELECT id, kind, forgotten_at FROM catalog CROSS JOIN erasures USING (seq)"
)
# Each row has the number of its field in `Presence`.
_PRESENCE = (
    "SELECT e.seq IS NOT NULL, c.id FROM json_each(?2) asked CROSS JOIN catalog c"
    " ON c.id = asked.value AND c.kind = ?1 LEFT JOIN erasures e USING (seq)"
    " UNION ALL SELECT 1, t.id FROM json_each(?2) asked CROSS JOIN tombstones t"
    " ON t.id = asked.value AND t.kind = ?1"
    " UNION ALL SELECT 2, t.tag FROM json_each(?3) asked CROSS JOIN tags t ON t.tag = asked.value"
    f" CROSS JOIN catalog c ON c.seq = t.seq WHERE c.kind = ?1 AND {VISIBLE}"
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


def _sql(chosen: Selection) -> tuple[str, list[object]]:
    showing = HIDDEN if chosen.hidden else VISIBLE
    return selection(chosen.kinds, chosen.query, chosen.owners, showing)


def _limit(chosen: Selection) -> int:
    return -1 if chosen.query.limit is None else chosen.query.limit


class Reading:
    def __init__(self, database: Database) -> None:
        self._database = database

    def by_id(self, record_id: str, hidden: bool) -> list[tuple[str, str, str]]:
        return self._with_values(
            f"SELECT c.kind, c.agent_id, {VALUE_AND_REST} FROM catalog c CROSS JOIN kv_store kv"
            f" USING (scope, key) WHERE c.id = ? AND {HIDDEN if hidden else VISIBLE}",
            (record_id,),
        )

    def values(self, selection: Selection) -> list[tuple[int, str, str]]:
        source, parameters = _sql(selection)
        order = ORDERINGS[selection.query.order]
        # Paging comes before the join, so that skipped records are never read.
        return self._with_values(
            f"SELECT c.seq, line.kind, {VALUE_AND_REST} FROM"
            f" (SELECT c.seq, c.time, c.rank FROM {source} ORDER BY {order} LIMIT ? OFFSET ?) c"
            " CROSS JOIN catalog line ON line.seq = c.seq"
            f" CROSS JOIN kv_store kv USING (scope, key) ORDER BY {order}",
            (*parameters, _limit(selection), selection.query.offset),
        )

    def _with_values(self, sql: str, parameters: Sequence[object]) -> list[tuple[Any, str, str]]:
        rows = self._database.rows(sql, parameters)
        with self._database.translated_errors():
            return [(first, second, whole(value, rest)) for first, second, value, rest in rows]

    def seqs(self, selection: Selection) -> list[int]:
        source, parameters = _sql(selection)
        order = ORDERINGS[selection.query.order]
        rows = self._database.rows(
            f"SELECT c.seq FROM {source} ORDER BY {order} LIMIT ? OFFSET ?",
            (*parameters, _limit(selection), selection.query.offset),
        )
        return [seq for (seq,) in rows]

    def keys(self, selection: Selection) -> list[Key]:
        source, parameters = _sql(selection)
        rows = self._database.rows(f"SELECT c.seq, c.kind, c.id FROM {source}", parameters)
        return list(map(Key._make, rows))

    def count(self, selection: Selection) -> int:
        kinds, query, owners, hidden = selection
        tallied = None if hidden else tallies.count(self._database, kinds, query, owners)
        if tallied is not None:
            return tallied
        source, parameters = _sql(selection)
        return int(self._database.rows(f"SELECT count(*) FROM {source}", parameters)[0][0])

    def groups(self, selection: Selection, by: Grouping) -> list[tuple[str | None, int, int]]:
        kinds, query, owners, hidden = selection
        if by == "project" and not hidden:
            tallied = tallies.projects(self._database, kinds, query, owners)
            if tallied is not None:
                return tallied
        source, parameters = _sql(selection)
        return self._database.rows(
            f"SELECT {_GROUPINGS[by]}, count(*), max(c.time) FROM {source}"
            " GROUP BY 1 ORDER BY 3 DESC, 1 NULLS LAST LIMIT ?",
            (*parameters, _limit(selection)),
        )

    def tag_counts(self, selection: Selection, prefix: str) -> list[tuple[str, int, int]]:
        source, parameters = _sql(selection)
        return self._database.rows(
            f"SELECT t.tag, count(*), max(c.time) FROM (SELECT c.seq, c.time FROM {source}) c"
            " CROSS JOIN tags t ON t.seq = c.seq WHERE t.tag > ? AND t.tag < ?"
            " GROUP BY 1 ORDER BY 2 DESC, 3 DESC, 1 LIMIT ?",
            (*parameters, prefix, prefix + "\U0010ffff", selection.query.limit or -1),
        )

    def file_counts(self, selection: Selection) -> dict[str, int]:
        kinds, query, owners, hidden = selection
        tallied = None if hidden else tallies.files(self._database, kinds, query, owners)
        if tallied is not None:
            return tallied
        counted = self.tag_counts(selection, "file:")
        return {tag.removeprefix("file:"): count for tag, count, _ in counted}

    def versions(self, kind: str, record_id: str) -> list[tuple[str, int, str]]:
        return self._database.rows(
            "SELECT value, replaced_at, replaced_by FROM history WHERE id = ? AND kind = ?"
            " ORDER BY replaced_at, number",
            (record_id, kind),
        )

    def replaced(self, kind: str | None, after: int, until: int | None) -> list[str]:
        rows = self._database.rows(
            "SELECT DISTINCT id FROM history WHERE replaced_at > ?1"
            " AND (?2 IS NULL OR replaced_at <= ?2) AND (?3 IS NULL OR kind = ?3)",
            (after, until, kind),
        )
        return [record_id for (record_id,) in rows]

    def seqs_with_versions(self, selection: Selection) -> list[int]:
        source, parameters = _sql(selection)
        rows = self._database.rows(
            f"SELECT c.seq FROM {source} AND EXISTS"
            " (SELECT 1 FROM history h WHERE h.id = c.id AND h.kind = c.kind) ORDER BY c.seq",
            parameters,
        )
        return [seq for (seq,) in rows]

    def forgotten_at(self, kind: str, record_id: str) -> int | None:
        rows = self._database.rows(
            f"SELECT deleted_at FROM ({_FORGOTTEN}) WHERE id = ? AND kind = ?", (record_id, kind)
        )
        return rows[0][0] if rows else None

    def presence(self, kind: str, ids: Sequence[str], tags: Sequence[str]) -> Presence:
        found = Presence(set(), set(), set())
        asked = (kind, json.dumps(list(ids)), json.dumps(list(tags)))
        for field, name in self._database.rows(_PRESENCE, asked):
            found[field].add(name)
        return found

    def forgotten_among(self, ids: Sequence[str]) -> frozenset[str]:
        sql = (
            f"SELECT 1 FROM ({_FORGOTTEN}) WHERE id = ?1"
            f" AND NOT EXISTS (SELECT 1 FROM catalog c WHERE c.id = ?1 AND {VISIBLE})"
        )
        return frozenset(each for each in ids if self._database.rows(sql, (each,)))

    def tombstones(self) -> Iterator[tuple[str, str, int]]:
        # The hidden come first. One that is erased meanwhile is then named twice, not missed.
        seq = 0
        while rows := self._database.rows(
            "SELECT seq, kind, id, forgotten_at FROM erasures CROSS JOIN catalog USING (seq)"
            " WHERE seq > ? ORDER BY seq LIMIT ?",
            (seq, _TOMBSTONE_BATCH),
        ):
            yield from (row[1:] for row in rows)
            seq = rows[-1][0]
        position = ("", "")
        while rows := self._database.rows(
            "SELECT id, kind, deleted_at FROM tombstones WHERE (id, kind) > (?, ?)"
            " ORDER BY id, kind LIMIT ?",
            (*position, _TOMBSTONE_BATCH),
        ):
            yield from ((kind, record_id, at) for record_id, kind, at in rows)
            position = rows[-1][:2]

    def hidden_seqs(self, limit: int) -> list[int]:
        rows = self._database.rows("SELECT seq FROM erasures ORDER BY seq LIMIT ?", (limit,))
        return [seq for (seq,) in rows]

    def hidden_total(self) -> int:
        return int(self._database.rows("SELECT count(*) FROM erasures")[0][0])

    def last_seq(self) -> int:
        return int(self._database.rows("SELECT coalesce(max(seq), 0) FROM catalog")[0][0])

    def keywords(self, seqs: Sequence[int]) -> list[Keywords]:
        return keywords.read(self._database, seqs)

    def match(self, selection: Selection, terms: Sequence[str], limit: int) -> dict[int, float]:
        return keywords.match(self._database, _sql(selection), terms, limit)

    def likely(self, selection: Selection, terms: Sequence[str], limit: int) -> list[int]:
        return search_candidates.likely(self._database, _sql(selection), terms, limit)

    def nearest(self, selection: Selection, model: str, vector: bytes, limit: int) -> list[int]:
        """SQLite would need an extension for this."""
        return []

    def some(self, selection: Selection, limit: int) -> list[int]:
        return search_candidates.unordered(self._database, _sql(selection), limit)

    def timed(self, selection: Selection) -> Iterator[list[tuple[int, int]]]:
        return search_candidates.timed(self._database, _sql(selection), selection.query.limit or -1)

    def unembedded(self, selection: Selection, model: str) -> list[int]:
        limit = selection.query.limit or -1
        return search_candidates.unembedded(self._database, _sql(selection), model, limit)

    def damage(self, finding: str) -> StorageError:
        return self._database.damage(finding)
