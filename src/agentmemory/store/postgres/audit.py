"""The audit log: who wrote what and when. It holds ids, never content."""

import json
from collections.abc import Sequence
from datetime import datetime

from agentmemory.common.clock import from_millis, to_millis
from agentmemory.store.postgres.database import Database
from agentmemory.store.results import AuditEntry

_DROPPED_AT_ONCE = 10_000


class AuditLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def write_count(self) -> int:
        sql = "SELECT CASE WHEN is_called THEN last_value ELSE 0 END FROM @.audit_log_number_seq"
        return int(self._database.rows(sql)[0][0])

    def last_write(self) -> datetime | None:
        rows = self._database.rows("SELECT time FROM @.audit_log ORDER BY number DESC LIMIT 1")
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
        return self._entries(
            "operation = coalesce($1::text, operation) AND agent_id = coalesce($2::text, agent_id)"
            " AND ($6::text IS NULL OR author = $6)"
            " AND operation != ALL($3::text[]) ORDER BY number DESC LIMIT $4 OFFSET $5",
            (operation, agent_id, list(without), limit, offset, author),
        )

    def after(self, number: int, limit: int) -> list[AuditEntry]:
        return self._entries("number > $1 ORDER BY number LIMIT $2", (number, limit))

    def drop_before(self, moment: datetime) -> int:
        sql = (
            "WITH gone AS (DELETE FROM @.audit_log WHERE number = ANY(ARRAY("
            "SELECT number FROM @.audit_log WHERE time < $1 ORDER BY number LIMIT $2))"
            " RETURNING 1) SELECT count(*) FROM gone"
        )
        dropped = 0
        while count := self._database.rows(sql, (to_millis(moment), _DROPPED_AT_ONCE))[0][0]:
            dropped += count
        return dropped

    def _entries(self, which: str, parameters: Sequence[object]) -> list[AuditEntry]:
        sql = (
            f"SELECT number, time, agent_id, operation, ids, author FROM @.audit_log WHERE {which}"
        )
        return [
            AuditEntry(number, from_millis(time), agent, operation, json.loads(ids), author)
            for number, time, agent, operation, ids, author in self._database.rows(sql, parameters)
        ]
