"""Reading other programs' SQLite files, without changing them."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from agentmemory.common.errors import InvalidInputError
from agentmemory.store.sqlite.packing import VALUE_AND_REST, whole


def _open(path: Path) -> closing[sqlite3.Connection]:
    """To read a file in WAL mode, SQLite makes two more beside it. A read-only copy has no room."""
    log = path.with_name(f"{path.name}-wal")
    is_frozen = not os.access(path.parent, os.W_OK) and not (log.exists() and log.stat().st_size)
    options = "mode=ro&immutable=1" if is_frozen else "mode=ro"
    return closing(sqlite3.connect(f"{path.resolve().as_uri()}?{options}", uri=True))


def _has_table(database: sqlite3.Connection, name: str) -> bool:
    return bool(database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [name]).fetchall())


def read_table(path: Path, name: str) -> list[dict[str, Any]] | None:
    """Every row, in the order they were added. None if there is no such table."""
    try:
        with _open(path) as database:
            if not _has_table(database, name):
                return None
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute(f'SELECT * FROM "{name}" ORDER BY rowid')]
    except sqlite3.Error as error:
        raise InvalidInputError(f"it is not a database that can be read ({error}).") from error


def is_the_ports(path: Path) -> bool:
    """Whether it is a database of the Python port that this server has never opened."""
    try:
        with _open(path) as database:
            return _has_table(database, "kv_store") and not _has_table(database, "catalog")
    except sqlite3.Error:
        return False


def read_rows(path: Path) -> Iterator[tuple[str, str, str]]:
    """Yield the scope, key and value of each row in the Python port's file, scope by scope.

    In a file of ours, records that are forgotten and wait to be erased are left out.
    """
    try:
        with _open(path) as connection:
            has_packed = connection.execute("PRAGMA table_info(packed)").fetchall()
            sql = f"SELECT scope, key, {VALUE_AND_REST if has_packed else 'value, NULL'}"
            sql += " FROM kv_store kv"
            if connection.execute("PRAGMA table_info(erasures)").fetchall():
                hidden = "SELECT scope, key FROM erasures CROSS JOIN catalog USING (seq)"
                sql += f" WHERE (scope, key) NOT IN ({hidden})"
            for scope, key, value, rest in connection.execute(f"{sql} ORDER BY scope"):
                yield scope, key, whole(value, rest)
    except sqlite3.DatabaseError as error:
        raise InvalidInputError(
            f"Cannot read {path} as an agentmemory database: {error}."
        ) from error


def select(path: Path, query: str, *values: object) -> Iterator[tuple[Any, ...]]:
    """Yield the rows of one query on a file that its program may be writing."""
    try:
        with _open(path) as database:
            yield from database.execute(query, values)
    except sqlite3.Error as error:
        raise InvalidInputError(f"its database cannot be read ({error})") from error
