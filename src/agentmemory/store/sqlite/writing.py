"""The statements of one transaction."""

import json
import sqlite3
from collections.abc import Collection, Sequence
from datetime import datetime

from agentmemory.store.row import Line, Located, Row
from agentmemory.store.sqlite import audit, jobs, packing
from agentmemory.store.sqlite.indexes import indexing


class Writing:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def locate(self, kind: str, record_id: str) -> Located | None:
        return indexing.locate(self._connection, kind, record_id)

    def value(self, located: Located) -> str:
        sql = f"SELECT {packing.VALUE_AND_REST} FROM kv_store kv WHERE scope = ? AND key = ?"
        return packing.whole(*self._connection.execute(sql, located.line[:2]).fetchone())

    def insert(self, row: Row) -> int:
        self._connection.execute(
            "DELETE FROM tombstones WHERE id = ? AND kind = ?", (row.id, row.kind)
        )
        return self.append([row])[0]

    def append(self, rows: Sequence[Row]) -> list[int]:
        for row in rows:
            self._write_value(row)
        return indexing.add(self._connection, rows)

    def last_issued(self) -> int:
        sql = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'catalog'"
        return int(self._connection.execute(sql).fetchone()[0])

    def continue_after(self, seq: int) -> None:
        self._connection.execute("DELETE FROM sqlite_sequence WHERE name = 'catalog'")
        self._connection.execute("INSERT INTO sqlite_sequence VALUES ('catalog', ?)", (seq,))

    def update(self, located: Located, row: Row) -> bool:
        if located.line[:2] != row.line[:2]:
            self._remove_value(located.line)
        self._write_value(row)
        return indexing.update(self._connection, located, row)

    def remove(self, located: Located) -> None:
        self._remove_value(located.line)
        indexing.unindex(self._connection, located.seq)

    def hide(self, seqs: Collection[int], at: int) -> None:
        self._connection.execute(
            "INSERT OR IGNORE INTO erasures SELECT value, ? FROM json_each(?)"
            " WHERE value IN (SELECT seq FROM catalog)",
            (at, json.dumps(sorted(seqs))),
        )

    def mark_forgotten(self, kind: str, record_id: str, at: int) -> None:
        self._connection.execute(
            "INSERT OR REPLACE INTO tombstones VALUES (?, ?, ?)", (kind, record_id, at)
        )

    def add_version(self, kind: str, record_id: str, value: str, at: int, agent: str) -> None:
        self._connection.execute(
            "INSERT INTO history (kind, id, value, replaced_at, replaced_by)"
            " VALUES (?, ?, ?, ?, ?)",
            (kind, record_id, value, at, agent),
        )

    def drop_versions(self, kind: str, record_id: str) -> None:
        self._connection.execute("DELETE FROM history WHERE id = ? AND kind = ?", (record_id, kind))

    def enqueue(self, name: str, key: str, run_at: datetime) -> None:
        jobs.enqueue(self._connection, name, key, run_at)

    def audit(
        self, now: datetime, agent: str, operation: str, ids: Sequence[str], author: str | None
    ) -> None:
        audit.append(self._connection, now, agent, operation, ids, author)

    def _write_value(self, row: Row) -> None:
        self._connection.execute(
            "INSERT INTO kv_store (scope, key, value) VALUES (?, ?, ?)"
            " ON CONFLICT (scope, key) DO UPDATE SET value = excluded.value",
            (*row.line[:2], packing.packed_value(self._connection, row.kind, row.value)),
        )

    def _remove_value(self, line: Line) -> None:
        self._connection.execute("DELETE FROM kv_store WHERE scope = ? AND key = ?", line[:2])
