"""The audit log: who wrote what and when. It holds ids, never content."""

import json
import sqlite3
from collections.abc import Sequence
from datetime import datetime

from agentmemory.common.clock import from_millis, to_millis
from agentmemory.store.results import AuditEntry
from agentmemory.store.slices import slices
from agentmemory.store.sqlite.database import Database

_SELECT = "SELECT id, ts, agent_id, message, author FROM audit_log"


def append(
    connection: sqlite3.Connection,
    now: datetime,
    agent: str,
    operation: str,
    ids: Sequence[str],
    author: str | None = None,
) -> None:
    connection.execute(
        "INSERT INTO audit_log (ts, agent_id, message, author) VALUES (?, ?, ?, ?)",
        (to_millis(now), agent, f"{operation} {json.dumps(ids)}", author),
    )


class AuditLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def write_count(self) -> int:
        rows = self._database.rows("SELECT seq FROM sqlite_sequence WHERE name = 'audit_log'")
        return int(rows[0][0]) if rows else 0

    def last_write(self) -> datetime | None:
        rows = self._database.rows("SELECT ts FROM audit_log ORDER BY id DESC LIMIT 1")
        return from_millis(rows[0][0]) if rows else None

    def page(
        self,
        *,
        operation: str | None,
        agent_id: str | None,
        limit: int,
        offset: int,
        without: Sequence[str] = (),
        author: str | None = None,
    ) -> list[AuditEntry]:
        rows = self._database.rows(
            f"{_SELECT}"
            " WHERE (?1 IS NULL OR substr(message, 1, length(?1) + 2) = ?1 || ' [')"
            " AND substr(message, 1, instr(message, ' ') - 1) NOT IN"
            " (SELECT value FROM json_each(?5))"
            " AND (?6 IS NULL OR author = ?6)"
            " AND (?2 IS NULL OR agent_id = ?2) ORDER BY id DESC LIMIT ?3 OFFSET ?4",
            (operation, agent_id, limit, offset, json.dumps(list(without)), author),
        )
        return _entries(rows)

    def after(self, number: int, limit: int) -> list[AuditEntry]:
        sql = f"{_SELECT} WHERE id > ? ORDER BY id LIMIT ?"
        return _entries(self._database.rows(sql, (number, limit)))

    def drop_before(self, moment: datetime) -> int:
        sql = "SELECT id FROM audit_log WHERE id > ? AND ts < ? ORDER BY id LIMIT 10000"
        position = dropped = 0
        while old := self._database.rows(sql, (position, to_millis(moment))):
            for numbers in slices(old):
                with self._database.writing() as connection:
                    connection.executemany("DELETE FROM audit_log WHERE id = ?", numbers)
            (position,) = old[-1]
            dropped += len(old)
        return dropped


def _entries(rows: Sequence[tuple[int, int, str, str, str | None]]) -> list[AuditEntry]:
    return [
        AuditEntry(number, from_millis(millis), agent, *_parse(message), author)
        for number, millis, agent, message, author in rows
    ]


def _parse(message: str) -> tuple[str, list[str]]:
    operation, _, ids = message.partition(" ")
    if ids.startswith('["') and ids.endswith('"]'):
        return operation, json.loads(ids)
    # A line of free text, from a database that another server wrote.
    return message.removesuffix(" []"), []
