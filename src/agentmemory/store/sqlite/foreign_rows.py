"""Rows that another server wrote: in its own file, or in ours before the upgrade."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from agentmemory.common.errors import InvalidInputError
from agentmemory.store.sqlite import audit
from agentmemory.store.sqlite.database import Database

Row = tuple[str, str, str]  # scope, key, value


def read_rows(path: Path) -> Iterator[Row]:
    """Yield another file's rows, scope by scope. The file is not changed."""
    address = f"{path.absolute().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True)) as connection:
            yield from connection.execute("SELECT scope, key, value FROM kv_store ORDER BY scope")
    except sqlite3.DatabaseError as error:
        raise InvalidInputError(
            f"Cannot read {path} as an agentmemory database: {error}."
        ) from error


def unconverted(database: Database) -> list[int]:
    """Number the rows that the catalog lacks.

    Sessions come first, since observations take their project. A row whose key is not its id comes
    last: it is stored at its id, which must not be the place of a row still to be read.
    """
    rows = database.rows(
        "SELECT rowid FROM kv_store WHERE (scope, key) NOT IN (SELECT scope, key FROM catalog)"
        " ORDER BY scope != 'mem:sessions', key LIKE '%:raw',"
        " CASE WHEN json_valid(value) THEN json_extract(value, '$.id') != key END IS 1, rowid"
    )
    return [number for (number,) in rows]


def row_at(database: Database, number: int) -> Row:
    row: Row = database.rows("SELECT scope, key, value FROM kv_store WHERE rowid = ?", (number,))[0]
    return row


def remove_row(database: Database, number: int) -> None:
    with database.writing() as connection:
        connection.execute("DELETE FROM kv_store WHERE rowid = ?", (number,))


def rewrite_row(database: Database, number: int, value: str) -> None:
    with database.writing() as connection:
        connection.execute("UPDATE kv_store SET value = ? WHERE rowid = ?", (value, number))


def add_audit_entry(database: Database, entry: audit.AuditEntry) -> None:
    with database.writing() as connection:
        audit.append(connection, entry.time, entry.agent_id, entry.operation, entry.target_ids)


def rewrite_audit_messages(database: Database, rewrite: Callable[[str], str]) -> None:
    """Only lines of free text: ours end in a list of ids."""
    with database.writing() as connection:
        connection.create_function("rewritten", 1, rewrite)
        connection.execute(
            "UPDATE audit_log SET message = rewritten(message) WHERE message NOT LIKE '%\"]'"
        )
