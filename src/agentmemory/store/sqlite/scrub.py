"""Clearing deleted text out of the file while other writers go on.

`secure_delete` zeroes a row as it is deleted. That leaves its words in the keyword index, its
old pages in the write-ahead log, and stray copies in pages that were once rearranged.
"""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from agentmemory.common.errors import StorageError
from agentmemory.store.sqlite.database import Database
from agentmemory.store.sqlite.indexes import keywords

_MERGED_PAGES, _COPIED_PAGES = 32, 200
_STEPS_BETWEEN_LOOKS = 2000
_LOG_ATTEMPTS = 20
# SQLite 3.40 adds levels to the keyword index at every full merge, and takes one with more than
# 2,000 for damaged. This is 1,024 as the index's structure record spells it, after a 4-byte cookie.
_TOO_MANY_LEVELS = "SELECT 1 FROM {}_data WHERE id = 10 AND substr(block, 5, 2) >= x'8800'"


class _WriterCameError(Exception):
    """Ends a copy, which SQLite then rolls back."""


def merge_keywords(database: Database) -> None:
    """Merge each keyword index into one segment, which drops the words of deleted records."""
    for index in keywords.INDEXES:
        _merge(database, index)


def _merge(database: Database, index: str) -> None:
    command = f"INSERT INTO {index} ({index}, rank) VALUES (?, ?)"
    with database.writing() as connection:
        if connection.execute(_TOO_MANY_LEVELS.format(index)).fetchall():
            # Only this lowers their number. Writers have to wait for it.
            keywords.index_anew(connection, index)
        # By default, two or three new segments from other writers make a step do nothing.
        connection.execute(command, ("usermerge", 2))
    pages = -_MERGED_PAGES  # A negative count begins the merge, and a positive one continues it.
    while True:
        with database.writing() as connection:
            before = connection.total_changes
            connection.execute(command, ("merge", pages))
            if connection.total_changes - before < _MERGED_PAGES:
                return
        pages = _MERGED_PAGES


def rewrite_file(database: Database, *, give_way: bool) -> bool:
    """Copy every row to fresh pages. Return False if it gave way to a writer, changing nothing."""
    with database.rewriting, database.manual_checkpoints():
        if not give_way:
            with database.exclusive() as connection:
                connection.execute("VACUUM")
        elif not _rewrite_unless_written(database):
            return False
        database.checkpoint()
    return True


def remove_draft(database: Database) -> None:
    """A killed rewrite leaves one, which would keep what is forgotten later."""
    draft = _draft(database)
    for path in (draft, draft.with_name(f"{draft.name}-journal")):
        path.unlink(missing_ok=True)


def _draft(database: Database) -> Path:
    return database.path.with_name(f"{database.path.name}.rewriting")


def _rewrite_unless_written(database: Database) -> bool:
    """VACUUM in its two halves, since its own second half cannot be stopped."""
    draft = _draft(database)

    def give_way(status: int, remaining: int, total: int) -> None:
        if remaining and database.write_lock.is_wanted:
            raise _WriterCameError

    try:
        draft.touch(mode=0o600)
        with database.exclusive() as writer:
            changes, version = writer.total_changes, _version(writer)
        with database.reading() as reader:
            reader.set_progress_handler(
                lambda: writer.total_changes != changes, _STEPS_BETWEEN_LOOKS
            )
            try:
                reader.execute("VACUUM INTO ?", (str(draft),))
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
                    raise
                return False
            finally:
                reader.set_progress_handler(None, 0)
        with closing(sqlite3.connect(draft)) as source, database.exclusive():
            is_outdated = (writer.total_changes, _version(writer)) != (changes, version)
            if is_outdated or database.write_lock.is_wanted:
                return False
            database.set_durable(False)  # The checkpoint waits for the disk, and holds no lock.
            source.backup(writer, pages=_COPIED_PAGES, progress=give_way)
    except _WriterCameError:
        return False
    except OSError as error:
        raise StorageError(f"Cannot write {draft}: {error.strerror}.") from error
    finally:
        remove_draft(database)
    return True


def _version(connection: sqlite3.Connection) -> int:
    """Changes when another connection commits."""
    return int(connection.execute("PRAGMA data_version").fetchone()[0])


def empty_log(database: Database) -> bool:
    """Return False if a long reader, such as a backup, still needs the write-ahead log."""
    for _ in range(_LOG_ATTEMPTS):
        database.checkpoint()  # Most of the work, done before writers have to wait.
        with database.exclusive() as connection:
            (patience,) = connection.execute("PRAGMA busy_timeout").fetchone()
            connection.execute("PRAGMA busy_timeout = 20")
            try:
                if not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    return True
            finally:
                connection.execute(f"PRAGMA busy_timeout = {patience}")
        time.sleep(0.05)
    return False
