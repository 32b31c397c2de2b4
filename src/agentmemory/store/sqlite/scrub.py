"""Clearing deleted text out of the file while other writers go on.

`secure_delete` zeroes a row as it is deleted. That leaves its words in the keyword index, its
old pages in the write-ahead log, and stray copies in pages that were once rearranged.
"""

import sqlite3
import time

from agentmemory.store.sqlite.database import Database

_MERGED_PAGES = 32
_STEPS_BETWEEN_LOOKS = 2000
_LOG_ATTEMPTS = 20
# SQLite 3.40 adds levels to the keyword index at every full merge, and takes one with more than
# 2,000 for damaged. This is 1,024 as the index's structure record spells it, after a 4-byte cookie.
_TOO_MANY_LEVELS = "SELECT 1 FROM keywords_data WHERE id = 10 AND substr(block, 5, 2) >= x'8800'"


def merge_keywords(database: Database) -> None:
    """Merge the keyword index into one segment, which drops the words of deleted records."""
    with database.writing() as connection:
        if connection.execute(_TOO_MANY_LEVELS).fetchall():
            # Only this lowers their number. Writers have to wait for it.
            connection.execute("INSERT INTO keywords (keywords) VALUES ('rebuild')")
        # By default, two or three new segments from other writers make a step do nothing.
        connection.execute("INSERT INTO keywords (keywords, rank) VALUES ('usermerge', 2)")
    pages = -_MERGED_PAGES  # A negative count begins the merge, and a positive one continues it.
    while True:
        with database.writing() as connection:
            before = connection.total_changes
            connection.execute("INSERT INTO keywords (keywords, rank) VALUES ('merge', ?)", [pages])
            if connection.total_changes - before < _MERGED_PAGES:
                return
        pages = _MERGED_PAGES


def rewrite_file(database: Database, *, give_way: bool) -> bool:
    """Copy every row to fresh pages. Return False if it gave way to a writer, changing nothing.

    Only the first part can give way. Putting the copy in place takes as long as writing it.
    """
    lock = database.write_lock
    with database.manual_checkpoints():
        with database.exclusive() as connection:
            connection.set_progress_handler(
                lambda: give_way and lock.is_wanted, _STEPS_BETWEEN_LOOKS
            )
            try:
                connection.execute("VACUUM")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
                    raise
                return False
            finally:
                connection.set_progress_handler(None, 0)
        database.checkpoint()
    return True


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
