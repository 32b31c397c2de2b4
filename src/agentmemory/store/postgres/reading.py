"""The queries behind `Reader`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from agentmemory.common.errors import StorageError
from agentmemory.store.postgres.database import Database
from agentmemory.store.postgres.indexes import keywords
from agentmemory.store.postgres.indexes.vectors import VectorTable
from agentmemory.store.postgres.selection import HIDDEN, ORDERINGS, VISIBLE, Sql, record_at
from agentmemory.store.postgres.stored import READ, stored_in
from agentmemory.store.query import Grouping, Selection
from agentmemory.store.results import Key, Keywords, Presence

_TOMBSTONE_BATCH = 500
_FORGOTTEN = (
    "SELECT id, kind, deleted_at FROM @.tombstones WHERE id {0} UNION ALL"
    " SELECT id, kind, forgotten_at FROM @.records c,"
    " LATERAL (SELECT * FROM @.erasures WHERE seq = c.seq OFFSET 0) e WHERE id {0}"
)
# Each row has the number of its field in `Presence`.
_PRESENCE = (
    f"SELECT ({HIDDEN})::int, c.id FROM @.records c WHERE c.id = ANY($2) AND c.kind || '' = $1"
    " UNION ALL SELECT 1, id FROM @.tombstones WHERE id = ANY($2::text[]) AND kind || '' = $1"
    " UNION ALL SELECT 2, tag FROM unnest($3::text[]) tag WHERE EXISTS"
    f" (SELECT FROM @.tags t, {record_at('t.seq')} WHERE t.hash = hashtextextended(tag, 0)"
    f" AND tag = ANY(c.tags) AND c.kind = $1 AND {VISIBLE} OFFSET 0)"
)
_GROUPINGS = {
    "kind": "c.kind",
    "project": "c.project",
    "agent": "c.agent_id",
    "session": "c.session_id",
    "type": "c.type",
    "status": "c.status",
    "day": "to_char(to_timestamp(c.time / 1000) AT TIME ZONE 'UTC', 'YYYY-MM-DD')",
}


class Reading:
    def __init__(self, database: Database, vectors: VectorTable) -> None:
        self._database, self._vectors = database, vectors

    def by_id(self, record_id: str, hidden: bool) -> list[tuple[str, str, str]]:
        found = list(map(stored_in, self._database.rows(f"{READ} WHERE id = $1", (record_id,))))
        if transaction := self._database.open:
            transaction.seen[:] = found
        return [
            (each.kind, each.located.line.agent_id, each.value)
            for each in found
            if (each.located.forgotten_at is not None) == hidden
        ]

    def values(self, selection: Selection) -> list[tuple[int, str, str]]:
        sql = Sql(selection)
        if sql.is_narrow and selection.query.limit is None:
            return self._rows(sql.page("c.seq, c.kind, c.value"), sql)
        # Paging comes before the join, so that skipped records are never read.
        return self._rows(
            f"SELECT c.seq, c.kind, c.value FROM ({sql.page('c.seq')}) page,"
            f" {record_at('page.seq')} ORDER BY {ORDERINGS[selection.query.order]}",
            sql,
        )

    def seqs(self, selection: Selection) -> list[int]:
        sql = Sql(selection)
        return self._column(sql.page("c.seq"), sql)

    def keys(self, selection: Selection) -> list[Key]:
        sql = Sql(selection)
        rows = self._rows(f"SELECT c.seq, c.kind, c.id FROM {sql.matches()}", sql)
        return list(map(Key._make, rows))

    def count(self, selection: Selection) -> int:
        sql = Sql(selection)
        return int(self._rows(f"SELECT count(*) FROM {sql.matches()}", sql)[0][0])

    def groups(self, selection: Selection, by: Grouping) -> list[tuple[str | None, int, int]]:
        sql = Sql(selection)
        return self._rows(
            f"SELECT {_GROUPINGS[by]}, count(*), max(c.time) FROM {sql.matches()} GROUP BY 1"
            f" ORDER BY 3 DESC, 1 LIMIT {sql.bind(selection.query.limit, 'bigint')}",
            sql,
        )

    def tag_counts(self, selection: Selection, prefix: str) -> list[tuple[str, int, int]]:
        sql = Sql(selection)
        return self._rows(
            "SELECT tag, count(*), max(time) FROM"
            f" (SELECT unnest(c.tags) tag, c.time FROM {sql.matches()}) tagged"
            f" WHERE starts_with(tag, {(start := sql.bind(prefix, 'text'))}) AND tag != {start}"
            " GROUP BY 1 ORDER BY 2 DESC, 3 DESC, 1"
            f" LIMIT {sql.bind(selection.query.limit or None, 'bigint')}",
            sql,
        )

    def file_counts(self, selection: Selection) -> dict[str, int]:
        counted = self.tag_counts(selection, "file:")
        return {tag.removeprefix("file:"): count for tag, count, _ in counted}

    def versions(self, kind: str, record_id: str) -> list[tuple[str, int, str]]:
        return self._database.rows(
            "SELECT value, replaced_at, replaced_by FROM @.history WHERE id = $1 AND kind = $2"
            " ORDER BY replaced_at + 0, number",
            (record_id, kind),
        )

    def replaced(self, kind: str | None, after: int, until: int | None) -> list[str]:
        rows = self._database.rows(
            "SELECT DISTINCT id FROM (SELECT * FROM @.history WHERE replaced_at > $1 OFFSET 0) h"
            " WHERE replaced_at <= coalesce($2::bigint, replaced_at)"
            " AND kind = coalesce($3::text, kind)",
            (after, until, kind),
        )
        return [record_id for (record_id,) in rows]

    def seqs_with_versions(self, selection: Selection) -> list[int]:
        sql = Sql(selection)
        return self._column(
            f"SELECT c.seq FROM {sql.matches()} AND EXISTS"
            " (SELECT FROM @.history h WHERE h.id = c.id AND h.kind = c.kind) ORDER BY c.seq",
            sql,
        )

    def forgotten_at(self, kind: str, record_id: str) -> int | None:
        rows = self._database.rows(_FORGOTTEN.format("= $1"), (record_id,))
        return next((at for _, its_kind, at in rows if its_kind == kind), None)

    def presence(self, kind: str, ids: Sequence[str], tags: Sequence[str]) -> Presence:
        found = Presence(set(), set(), set())
        for field, name in self._database.rows(_PRESENCE, (kind, list(ids), list(tags))):
            found[field].add(name)
        return found

    def forgotten_among(self, ids: Sequence[str]) -> frozenset[str]:
        if not ids:
            return frozenset()
        rows = self._database.rows(
            f"SELECT id FROM ({_FORGOTTEN.format('= ANY($1::text[])')}) gone WHERE NOT EXISTS"
            f" (SELECT FROM @.records c WHERE c.id = gone.id AND {VISIBLE} OFFSET 0)",
            (list(ids),),
        )
        return frozenset(record_id for (record_id,) in rows)

    def tombstones(self) -> Iterator[tuple[str, str, int]]:
        # The hidden come first. One that is erased meanwhile is then named twice, not missed.
        seq = 0
        while rows := self._database.rows(
            f"SELECT e.seq, kind, id, forgotten_at FROM @.erasures e, {record_at('e.seq')}"
            " WHERE e.seq > $1 ORDER BY e.seq LIMIT $2",
            (seq, _TOMBSTONE_BATCH),
        ):
            yield from (row[1:] for row in rows)
            seq = rows[-1][0]
        position = ("", "")
        while rows := self._database.rows(
            "SELECT id, kind, deleted_at FROM @.tombstones WHERE (id, kind) > ($1, $2)"
            " ORDER BY id, kind LIMIT $3",
            (*position, _TOMBSTONE_BATCH),
        ):
            yield from ((kind, record_id, at) for record_id, kind, at in rows)
            position = rows[-1][:2]

    def hidden_seqs(self, limit: int) -> list[int]:
        rows = self._database.rows("SELECT seq FROM @.erasures ORDER BY seq LIMIT $1", (limit,))
        return [seq for (seq,) in rows]

    def hidden_total(self) -> int:
        return int(self._database.rows("SELECT count(*) FROM @.erasures")[0][0])

    def last_seq(self) -> int:
        return int(self._database.rows("SELECT coalesce(max(seq), 0) FROM @.records")[0][0])

    def keywords(self, seqs: Sequence[int]) -> list[Keywords]:
        return keywords.read(self._database, seqs)

    def match(self, selection: Selection, terms: Sequence[str], limit: int) -> dict[int, float]:
        return keywords.match(self._database, selection, terms, limit)

    def likely(self, selection: Selection, terms: Sequence[str], limit: int) -> list[int]:
        return keywords.likely(self._database, selection, terms, limit)

    def nearest(self, selection: Selection, model: str, vector: bytes, limit: int) -> list[int]:
        return self._vectors.nearest(selection, model, vector, limit)

    def some(self, selection: Selection, limit: int) -> list[int]:
        sql = Sql(selection)
        return self._column(
            f"SELECT c.seq FROM {sql.matches()} LIMIT {sql.bind(limit, 'bigint')}", sql
        )

    def timed(self, selection: Selection) -> Iterator[list[tuple[int, int]]]:
        query = replace(selection.query, limit=selection.query.limit or None, offset=0)
        sql = Sql(selection._replace(query=query))
        if rows := self._rows(sql.page("c.seq, c.time", "newest"), sql):
            yield rows

    def unembedded(self, selection: Selection, model: str) -> list[int]:
        sql = Sql(selection)
        return self._column(
            f"SELECT c.seq FROM {sql.matches()} AND NOT EXISTS (SELECT FROM @.vectors v"
            f" WHERE v.seq = c.seq AND v.model || '' = {sql.bind(model, 'text')} OFFSET 0)"
            " AND EXISTS (SELECT FROM @.keywords k WHERE k.seq = c.seq OFFSET 0)"
            f" ORDER BY c.seq DESC LIMIT {sql.bind(selection.query.limit or None, 'bigint')}",
            sql,
        )

    def damage(self, finding: str) -> StorageError:
        place = self._database.pool.place
        return StorageError(f"Cannot use {place}: {finding}. Restore the database from a backup.")

    def _rows(self, statement: str, sql: Sql) -> list[Any]:
        return self._database.rows(statement, sql.parameters)

    def _column(self, statement: str, sql: Sql) -> list[int]:
        return [value for (value,) in self._rows(statement, sql)]
