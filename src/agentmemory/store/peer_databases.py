"""Reading other programs' SQLite files, without changing them."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from agentmemory.common.errors import InvalidInputError
from agentmemory.store.sqlite.packing import VALUE_AND_REST, whole


def read_triples(path: Path) -> list[tuple[str, str, str, str, str | None]]:
    """Return each subject, predicate and object, with its start and any end."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            return database.execute(
                "SELECT subject, predicate, object, coalesce(nullif(valid_from, ''), created_at),"
                " ended FROM triples ORDER BY id"
            ).fetchall()
    except sqlite3.Error as error:
        raise InvalidInputError(f"it is not MemXCore's knowledge graph ({error}).") from error


def read_rows(path: Path) -> Iterator[tuple[str, str, str]]:
    """Yield the scope, key and value of each row in the Python port's file, scope by scope.

    In a file of ours, records that are forgotten and wait to be erased are left out.
    """
    address = f"{path.absolute().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True)) as connection:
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
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            yield from database.execute(query, values)
    except sqlite3.Error as error:
        raise InvalidInputError(f"its database cannot be read ({error})") from error
