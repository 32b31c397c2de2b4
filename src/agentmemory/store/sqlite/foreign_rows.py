"""Rows that the Python port wrote into this file, and that are not records of ours yet."""

from collections.abc import Callable

from agentmemory.store.results import AuditEntry
from agentmemory.store.sqlite import audit
from agentmemory.store.sqlite.database import Database
from agentmemory.store.sqlite.packing import VALUE_AND_REST, whole

Row = tuple[str, str, str]  # scope, key, value


class ForeignRows:
    def __init__(self, database: Database) -> None:
        self._database = database

    def unconverted(self) -> list[int]:
        """Number the rows that the catalog lacks.

        Sessions come first, since observations take their project. A row whose key is not its id
        comes last: it is stored at its id, which must not be the place of a row still to be read.
        """
        rows = self._database.rows(
            "SELECT rowid FROM kv_store WHERE (scope, key) NOT IN (SELECT scope, key FROM catalog)"
            " ORDER BY scope != 'mem:sessions', key LIKE '%:raw',"
            " CASE WHEN json_valid(value) THEN json_extract(value, '$.id') != key END IS 1, rowid"
        )
        return [number for (number,) in rows]

    def row_at(self, number: int) -> Row:
        sql = f"SELECT scope, key, {VALUE_AND_REST} FROM kv_store kv WHERE rowid = ?"
        ((scope, key, value, rest),) = self._database.rows(sql, (number,))
        with self._database.translated_errors():
            return scope, key, whole(value, rest)

    def remove_row(self, number: int) -> None:
        with self._database.writing() as connection:
            connection.execute("DELETE FROM kv_store WHERE rowid = ?", (number,))

    def rewrite_row(self, number: int, value: str) -> None:
        with self._database.writing() as connection:
            connection.execute("UPDATE kv_store SET value = ? WHERE rowid = ?", (value, number))

    def add_audit_entry(self, entry: AuditEntry) -> None:
        with self._database.writing() as connection:
            audit.append(connection, entry.time, entry.agent_id, entry.operation, entry.target_ids)

    def rewrite_audit_messages(self, rewrite: Callable[[str], str]) -> None:
        """Only lines of free text: ours end in a list of ids."""
        with self._database.writing() as connection:
            connection.create_function("rewritten", 1, rewrite)
            connection.execute(
                "UPDATE audit_log SET message = rewritten(message) WHERE message NOT LIKE '%\"]'"
            )
