"""The statements of one transaction."""

import json
from collections.abc import Collection, Sequence
from datetime import datetime

from agentmemory.common.clock import to_millis
from agentmemory.store.postgres import jobs
from agentmemory.store.postgres.database import Database, OpenTransaction
from agentmemory.store.postgres.indexes.keywords import place_of
from agentmemory.store.postgres.pool import numbers
from agentmemory.store.postgres.stored import READ, Stored, stored_in
from agentmemory.store.row import Line, Located, Row

_COLUMNS = ", ".join(Line._fields)
_MARKS = ", ".join(f"${number}" for number in range(4, len(Line._fields) + 4))
_HASHES = "ARRAY(SELECT hashtextextended(unnest($2::text[]), 0))"


class Writing:
    def __init__(self, database: Database, transaction: OpenTransaction) -> None:
        self._database, self._transaction = database, transaction
        self._write = database.write
        self._seen = transaction.seen

    def locate(self, kind: str, record_id: str) -> Located | None:
        seen = self._seen
        if not any(each.kind == kind and each.id == record_id for each in seen):
            seen[:] = map(stored_in, self._database.rows(f"{READ} WHERE id = $1", (record_id,)))
        return next((each.located for each in seen if each.kind == kind), None)

    def read_between(self, first: int, last: int) -> list[Stored]:
        rows = self._database.rows(f"{READ} WHERE seq BETWEEN $1 AND $2", (first, last))
        return list(map(stored_in, rows))

    def value(self, located: Located) -> str:
        return self._read(located).value

    def insert(self, row: Row) -> int:
        seq = self._transaction.last_seq = self._transaction.last_seq + 1
        self._transaction.keeps_tenant = True
        tags, count = sorted(row.tags), len(Line._fields)
        self._write(
            f"WITH revived AS (DELETE FROM @.tombstones WHERE id = ${count + 5} AND kind = $3),"
            f" tagged AS (INSERT INTO @.tags SELECT DISTINCT unnest({_HASHES}), $1)"
            f" INSERT INTO @.records (seq, tags, kind, {_COLUMNS}, value, id)"
            f" VALUES ($1, $2, $3, {_MARKS}, ${count + 4}, ${count + 5})",
            (seq, tags, row.kind, *row.line, row.value, row.id),
        )
        self._add_keywords(seq, row)
        return seq

    def append(self, rows: Sequence[Row]) -> list[int]:
        return [self.insert(row) for row in rows]

    def last_issued(self) -> int:
        return self._transaction.last_seq

    def continue_after(self, seq: int) -> None:
        self._transaction.last_seq = seq

    def update(self, located: Located, row: Row) -> bool:
        return self.replace(self._read(located), row)

    def replace(self, old: Stored, row: Row) -> bool:
        """Return whether the terms changed. Other terms for the same value keep its vector."""
        seq, line = old.located.seq, old.located.line
        self._seen.clear()
        if (old.value, line, frozenset(old.tags)) != (row.value, row.line, row.tags):
            self._write(
                f"UPDATE @.records SET (tags, value, {_COLUMNS}) = ($2, $3, {_MARKS})"
                " WHERE seq = $1",
                (seq, sorted(row.tags), row.value, *row.line),
            )
        if dropped := set(old.tags) - row.tags:
            self._untag(seq, dropped)
        if added := row.tags.difference(old.tags):
            sql = f"INSERT INTO @.tags SELECT unnest({_HASHES}), $1 ON CONFLICT DO NOTHING"
            self._write(sql, (seq, list(added)))
        rewritten = row.terms is not None and row.terms != (old.terms or "")
        moved = line.project != row.line.project
        if rewritten or (old.terms and (moved or line.time != row.line.time)):
            self._write("DELETE FROM @.keywords WHERE seq = $1", (seq,))
            self._add_keywords(seq, row)
        if rewritten and (old.value != row.value or not row.terms):
            self._write("DELETE FROM @.vectors WHERE seq = $1", (seq,))
        elif moved:
            self._write("UPDATE @.vectors SET project = $2 WHERE seq = $1", (seq, row.line.project))
        return rewritten

    def remove(self, located: Located) -> None:
        self._untag(located.seq, self._read(located).tags)
        self._seen.clear()
        self._write(
            "WITH k AS (DELETE FROM @.keywords WHERE seq = $1),"
            " v AS (DELETE FROM @.vectors WHERE seq = $1),"
            " e AS (DELETE FROM @.erasures WHERE seq = $1) DELETE FROM @.records WHERE seq = $1",
            (located.seq,),
        )

    def hide(self, seqs: Collection[int], at: int) -> None:
        self._seen.clear()
        self._write(
            "INSERT INTO @.erasures SELECT seq, $2 FROM @.records WHERE seq = ANY($1::bigint[])"
            " ON CONFLICT DO NOTHING",
            (numbers(sorted(seqs)), at),
        )

    def mark_forgotten(self, kind: str, record_id: str, at: int) -> None:
        self._transaction.keeps_tenant = True
        self._write(
            "INSERT INTO @.tombstones VALUES ($1, $2, $3)"
            " ON CONFLICT (id, kind) DO UPDATE SET deleted_at = excluded.deleted_at",
            (kind, record_id, at),
        )

    def add_version(self, kind: str, record_id: str, value: str, at: int, agent: str) -> None:
        self._write(
            "INSERT INTO @.history (kind, id, value, replaced_at, replaced_by)"
            " VALUES ($1, $2, $3, $4, $5)",
            (kind, record_id, value, at, agent),
        )

    def drop_versions(self, kind: str, record_id: str) -> None:
        self._write("DELETE FROM @.history WHERE id = $1 AND kind = $2", (record_id, kind))

    def enqueue(self, name: str, key: str, run_at: datetime) -> None:
        jobs.enqueue(self._database, name, key, run_at)

    def audit(
        self, now: datetime, agent: str, operation: str, ids: Sequence[str], author: str | None
    ) -> None:
        self._transaction.keeps_tenant = True
        self._write(
            "INSERT INTO @.audit_log (time, agent_id, operation, ids, author)"
            " VALUES ($1, $2, $3, $4, $5)",
            (to_millis(now), agent, operation, json.dumps(ids), author),
        )

    def _read(self, located: Located) -> Stored:
        seen = [each for each in self._seen if each.located.seq == located.seq]
        return (seen or self.read_between(located.seq, located.seq))[0]

    def _untag(self, seq: int, tags: Collection[str]) -> None:
        self._write(f"DELETE FROM @.tags WHERE seq = $1 AND hash = ANY({_HASHES})", (seq, [*tags]))

    def _add_keywords(self, seq: int, row: Row) -> None:
        if row.terms:
            self._write(
                "INSERT INTO @.keywords VALUES ($1, $2, $3, $4)",
                (seq, row.line.time, place_of(row.kind, row.line.project), row.terms),
            )
