"""Copying what can still be read of a damaged database into a new one."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agentmemory.common.errors import StorageError
from agentmemory.store.sqlite.database import Database
from agentmemory.store.sqlite.indexes import keywords
from agentmemory.store.sqlite.migrations import MIGRATIONS, QUEUE_PACKING, migrate
from agentmemory.store.sqlite.packing import (
    HAS_REST,
    REST_NUMBER,
    VALUE_AND_REST,
    DamagedTextError,
    whole,
)

_BATCH = 200
# Where a table's end cannot be read, this many unreadable rows in a row are taken for it.
_MOST_MISSES = 20_000
# The catalog and terms can be made again, but copying them keeps each record's vector.
_TABLES = (
    *("kv_store", "packed", "history", "audit_log", "jobs", "erasures"),
    *("catalog", "keywords", "terms", "vectors"),
)
_KEYED_TABLES = {"tombstones": "id", "meta": "key"}


@dataclass(slots=True)
class Salvaged:
    records: int = 0
    # By kind, the records that the catalog names and that could not be read.
    lost: Counter[str] = field(default_factory=Counter)
    # The tables of which some part could not be read.
    damaged: set[str] = field(default_factory=set)


def copy_readable(source: Path, copy: Path) -> Salvaged:
    """Fill a new file, whose indexes the caller must then rebuild. No row of `source` changes."""
    result = Salvaged()
    address = f"{source.absolute().as_uri()}?mode=rw"  # Opening may have to recover its log.
    with closing(sqlite3.connect(address, uri=True)) as old, closing(Database(copy)) as new:
        tables = _tables(old, source)
        migrate(new)
        with new.writing(durable=True) as connection:
            for table in tables.intersection([*_TABLES, *_KEYED_TABLES]):
                _copy_table(old, connection, table, result)
            _drop_broken_halves(connection, result)
            copied = _count(connection, "terms")
            keywords.index_anew(connection, "term_index")
            if _count(connection, "terms") < copied:
                result.damaged.add("terms")
            for statement in QUEUE_PACKING:  # The old file may not have got that far.
                connection.execute(statement)
            connection.execute("UPDATE jobs SET last_error = NULL")  # It was the damage.
            result.records = _count(connection, "kv_store")
            missing = connection.execute(
                "SELECT kind FROM catalog WHERE seq NOT IN (SELECT seq FROM erasures) AND NOT"
                " EXISTS (SELECT 1 FROM kv_store WHERE scope = catalog.scope AND key = catalog.key)"
            )
            result.lost.update(kind for (kind,) in missing)
            # Only the catalog says which record a line of `erasures` hides.
            unknown = "SELECT 1 FROM erasures WHERE seq NOT IN (SELECT seq FROM catalog) LIMIT 1"
            if connection.execute(unknown).fetchall():
                result.damaged.add("erasures")
        if not result.damaged and not _passes_check(old, tables):
            result.damaged.add("an index")
    return result


def _count(connection: sqlite3.Connection, table: str) -> int:
    return int(connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0])


def _drop_broken_halves(new: sqlite3.Connection, result: Salvaged) -> None:
    """A long record is in two rows, and neither is of use without the other."""
    broken = []
    for rowid, value, rest in new.execute(f"SELECT rowid, {VALUE_AND_REST} FROM kv_store kv"):
        try:
            whole(value, rest)
        except DamagedTextError:
            broken.append((rowid,))
            result.damaged.add("packed")
    new.executemany("DELETE FROM kv_store WHERE rowid = ?", broken)
    new.execute(
        f"DELETE FROM packed WHERE number NOT IN (SELECT {REST_NUMBER} FROM kv_store kv"
        f" WHERE {HAS_REST})"
    )


def _tables(old: sqlite3.Connection, source: Path) -> set[str]:
    try:
        tables = {name for (name,) in old.execute("SELECT name FROM sqlite_master")}
    except sqlite3.DatabaseError as error:
        raise StorageError(
            f"The start of {source} is damaged ({error}), so nothing can be salvaged and nothing "
            "was changed. Run `agentmemory restore --force`, or try the sqlite3 shell's .recover."
        ) from error
    with suppress(sqlite3.DatabaseError):  # That table may be the damaged one.
        if {name for (name,) in old.execute("SELECT name FROM migrations")} - MIGRATIONS.keys():
            raise StorageError(f"{source} was written by a newer release. Salvage it with that.")
    return tables


def _copy_table(
    old: sqlite3.Connection, new: sqlite3.Connection, table: str, result: Salvaged
) -> None:
    names = [row[1] for row in new.execute(f"PRAGMA table_info({table})")]
    # A file from an earlier release lacks the columns that were added since.
    if present := {row[1] for row in old.execute(f"PRAGMA table_info({table})")}:
        names = [name for name in names if name in present]
    if table in _KEYED_TABLES:
        rows = _rows_from_both_ends(old, table, names, result)
    else:
        rows = _rows_by_number(old, table, names := ["rowid", *names], result)
    marks = ", ".join("?" * len(names))
    sql = f"INSERT OR IGNORE INTO {table} ({', '.join(names)}) VALUES ({marks})"
    for row in rows:
        # SQLite does not notice damage inside a value.
        if table in ("kv_store", "history") and not _is_json(row[names.index("value")]):
            result.damaged.add(table)
        else:
            new.execute(sql, row)


def _rows_by_number(
    old: sqlite3.Connection, table: str, names: list[str], result: Salvaged
) -> Iterator[Any]:
    """Read in batches, and where one fails, row by row until the damage is passed."""
    select = f"SELECT {', '.join(names)} FROM {table} WHERE rowid"
    position = misses = last = 0
    with suppress(sqlite3.DatabaseError):
        last = old.execute(f"SELECT max(rowid) FROM {table}").fetchone()[0] or 0
    while misses < _MOST_MISSES or position < last:
        try:
            rows = old.execute(f"{select} > ? ORDER BY rowid LIMIT {_BATCH}", [position]).fetchall()
        except sqlite3.DatabaseError:
            result.damaged.add(table)
            position, misses = position + 1, misses + 1
            with suppress(sqlite3.DatabaseError):
                for row in old.execute(f"{select} = ?", [position]).fetchall():
                    misses = 0
                    yield row
        else:
            if not rows or rows[-1][0] <= position:
                return
            yield from rows
            position, misses = rows[-1][0], 0


def _rows_from_both_ends(
    old: sqlite3.Connection, table: str, names: list[str], result: Salvaged
) -> Iterator[Any]:
    for direction in ("ASC", "DESC"):
        order = f"{_KEYED_TABLES[table]} {direction}"
        try:
            yield from old.execute(f"SELECT {', '.join(names)} FROM {table} ORDER BY {order}")
        except sqlite3.DatabaseError:
            result.damaged.add(table)
        else:
            return


def _is_json(value: Any) -> bool:
    try:
        json.loads(value)
    except (ValueError, TypeError, RecursionError):
        return False
    return True


def _passes_check(old: sqlite3.Connection, tables: set[str]) -> bool:
    try:
        for index in tables.intersection(keywords.INDEXES):
            old.execute(f"INSERT INTO {index} ({index}) VALUES ('integrity-check')")
        return bool(old.execute("PRAGMA integrity_check(1)").fetchone()[0] == "ok")
    except sqlite3.DatabaseError:
        return False
    finally:
        old.rollback()
