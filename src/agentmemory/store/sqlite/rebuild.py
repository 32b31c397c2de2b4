"""Rebuilding the indexes from kv_store, and clearing deleted text out of the file."""

import sqlite3
from collections.abc import Callable, Sequence

from pydantic import ValidationError

from agentmemory.store.record import Record, kind_of_scope
from agentmemory.store.results import Change, Rebuilt
from agentmemory.store.sqlite import indexing
from agentmemory.store.sqlite.database import Database
from agentmemory.store.sqlite.indexing import Analyze

_BATCH = 200


def rebuild_indexes(
    database: Database, analyze: Analyze, publish: Callable[[Sequence[Change]], None]
) -> Rebuilt:
    """Works in place and in small steps, so search keeps answering and vectors are kept."""
    result = Rebuilt()
    _drop_orphans(database)
    position = 0
    while True:
        with database.exclusive():
            with database.writing() as connection:
                rows = connection.execute(
                    "SELECT rowid, scope, key, value FROM kv_store WHERE rowid > ?"
                    " ORDER BY rowid LIMIT ?",
                    (position, _BATCH),
                ).fetchall()
                changes: list[Change] = []
                for _, scope, key, value in rows:
                    if record := _parse(scope, key, value):
                        located = indexing.locate(connection, record)
                        changes.append(
                            indexing.index(connection, record, located, analyze, minor=True)
                        )
                    else:
                        result.unreadable.append(f"{scope}/{key}")
            publish(changes)
        if not rows:
            return result
        result.indexed += len(changes)
        position = rows[-1][0]


def scrub(database: Database) -> bool:
    """Clear deleted text from the keyword index, the file and the write-ahead log.

    Returns False if a long reader, such as a backup, still holds the log; try again later.
    """
    with database.writing(durable=True) as connection:
        connection.execute("INSERT INTO keywords (keywords) VALUES ('optimize')")
    with database.exclusive() as connection:
        # secure_delete zeroes a freed row, but not the copies left when pages were rebalanced.
        connection.execute("VACUUM")
        return not _truncate_log(connection)


def _truncate_log(connection: sqlite3.Connection) -> bool:
    """Return whether a reader was in the way. Writers wait meanwhile, so give up soon."""
    (patience,) = connection.execute("PRAGMA busy_timeout").fetchone()
    connection.execute("PRAGMA busy_timeout = 1000")
    try:
        return bool(connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0])
    finally:
        connection.execute(f"PRAGMA busy_timeout = {patience}")


def _parse(scope: str, key: str, value: str) -> Record | None:
    kind = kind_of_scope(scope)
    if kind is None:
        return None
    try:
        record = kind.model_validate_json(value)
    except ValidationError:
        return None
    return record if record.address() == (scope, key) else None


def _drop_orphans(database: Database) -> None:
    with database.writing() as connection:
        connection.execute("INSERT INTO keywords (keywords) VALUES ('rebuild')")
        connection.execute(
            "DELETE FROM catalog WHERE NOT EXISTS"
            " (SELECT 1 FROM kv_store kv WHERE kv.scope = catalog.scope AND kv.key = catalog.key)"
        )
        for table, column in (("tags", "seq"), ("vectors", "seq"), ("keywords", "rowid")):
            connection.execute(
                f"DELETE FROM {table} WHERE {column} NOT IN (SELECT seq FROM catalog)"
            )
