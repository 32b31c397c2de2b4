"""Copying, checking and comparing database files that another process may be writing."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from agentmemory.common.errors import StorageError
from agentmemory.store.record import Model
from agentmemory.store.sqlite.indexes.keywords import INDEXES

_BUSY_SECONDS = 30


class Position(Model):
    """How far a database has come. Two stores that agree on it have had the same writes."""

    writes: int
    # A hash of the audit entry of the last write, unless retention has removed that entry.
    last_write: str | None = None
    last_erasure: str | None = None
    has_records: bool

    @property
    def is_blank(self) -> bool:
        """Nothing was ever stored. A store whose records were all forgotten is not blank."""
        return not (self.writes or self.has_records)


def position_of(path: Path) -> Position:
    with _opened(path) as connection:
        connection.execute("BEGIN")
        writes = _value(
            connection, "sqlite_sequence", "SELECT seq FROM {} WHERE name = 'audit_log'"
        )
        return Position(
            writes=writes or 0,
            last_write=_write_hash(connection, writes or 0),
            last_erasure=_value(
                connection, "meta", "SELECT value FROM {} WHERE key = 'last_erasure'"
            ),
            has_records=bool(_value(connection, "kv_store", "SELECT 1 FROM {} LIMIT 1")),
        )


def has_passed(path: Path, earlier: Position) -> bool | None:
    """Whether this database once stood at that position. None if its audit log cannot tell."""
    if earlier.is_blank:
        return True
    present = position_of(path)
    if present.is_blank or present.writes < earlier.writes:
        return False
    with _opened(path) as connection:
        own = _write_hash(connection, earlier.writes)
    return None if own is None else own == earlier.last_write


def take_snapshot(source: Path, copy: Path) -> None:
    """Write a consistent copy, with the commits still in the log and without deleted text."""
    copy.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    copy.touch(mode=0o600, exist_ok=False)
    with _opened(source) as connection:
        connection.execute("VACUUM INTO ?", (str(copy),))
    with _opened(copy) as connection:
        # The keyword index keeps the words of deleted records until it is merged.
        for index in INDEXES:
            if _has_table(connection, index):
                connection.execute("PRAGMA journal_mode = OFF")
                connection.execute("PRAGMA secure_delete = ON")
                connection.execute(f"INSERT INTO {index} ({index}) VALUES ('optimize')")


def verify(path: Path) -> None:
    with _opened(path) as connection:
        (finding,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
        if finding != "ok":
            raise StorageError(f"{path.name} is damaged: {' '.join(finding.split())}.")
        if not _has_table(connection, "kv_store"):
            raise StorageError(f"{path.name} is not an agentmemory database.")


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    # Not read-only: after a crash, the first to open a file has to recover its log.
    address = f"{path.absolute().as_uri()}?mode=rw"
    try:
        with closing(
            sqlite3.connect(address, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)
        ) as connection:
            yield connection
    except sqlite3.DatabaseError as error:
        raise StorageError(f"Cannot use {path}: {error}.") from error


def _has_table(connection: sqlite3.Connection, name: str) -> bool:
    sql = "SELECT 1 FROM sqlite_master WHERE name = ?"
    return connection.execute(sql, (name,)).fetchone() is not None


def _value(connection: sqlite3.Connection, table: str, sql: str) -> Any:
    """A file that is new, or that another server wrote, may lack the table."""
    row = connection.execute(sql.format(table)).fetchone() if _has_table(connection, table) else ()
    return row[0] if row else None


def _write_hash(connection: sqlite3.Connection, number: int) -> str | None:
    if not _has_table(connection, "audit_log"):
        return None
    sql = "SELECT ts, message FROM audit_log WHERE id = ?"
    row = connection.execute(sql, (number,)).fetchone()
    if row is None:
        return None
    # Ours end in record ids. Another server's are free text, which the upgrade rewrites.
    message = row[1] if str(row[1]).endswith('"]') else ""
    return hashlib.sha256(f"{row[0]} {message}".encode()).hexdigest()[:16]
