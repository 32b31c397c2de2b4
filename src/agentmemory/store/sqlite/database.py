"""Connections to one SQLite file: a single writer behind a lock, and a pool of readers."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agentmemory.common.errors import StorageError
from agentmemory.store.sqlite.support import check_sqlite
from agentmemory.store.write_lock import WriteLock

_IDLE_READERS = 8
# A quarter of the default. Each commit empties it anyway, and the system caches the file.
_READER_CACHE_KB = 500
_BUSY_SECONDS = 30
# Each checkpoint waits for the disk twice, so take them at 16 MB, not 4.
_CHECKPOINT_PAGES = 4000
_REPAIR = (
    "The file is damaged. Run `agentmemory stop`, then `agentmemory salvage` to keep what can be "
    "read, or `agentmemory restore --force` to go back to a backup."
)
_REMEDIES = {
    "SQLITE_FULL": "Free some disk space, then try again.",
    "SQLITE_IOERR": "Check the disk's free space and health, then try again.",
    "SQLITE_READONLY": "Make the file and its folder writable.",
    "SQLITE_CANTOPEN": "Check that the folder exists and is writable.",
    "SQLITE_BUSY": "Another program is holding the file; close it.",
}
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class Database:
    def __init__(self, path: Path) -> None:
        check_sqlite()
        self.path = path
        # The last storage failure. A later commit clears it, unless the file is damaged.
        self.failure: str | None = None
        self.damaged = False
        self.write_lock = WriteLock()
        # Held while the file is rewritten, which takes the write lock for only part of the time.
        self.rewriting = threading.Lock()
        self._writing_thread: int | None = None
        self._durable = False
        self._readers: list[sqlite3.Connection] = []
        try:
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            if not path.exists():
                path.touch(mode=0o600)
            path.chmod(0o600)
        except OSError as error:
            raise StorageError(f"Cannot open {path}: {error.strerror}.") from error
        with self.translated_errors():
            self._writer = self._connect()
            try:
                self._writer.execute("PRAGMA journal_mode = WAL")
                self._writer.execute("PRAGMA synchronous = NORMAL")
                # Freed pages are zeroed, so that forgotten text leaves the file.
                self._writer.execute("PRAGMA secure_delete = ON")
                self._writer.execute(f"PRAGMA wal_autocheckpoint = {_CHECKPOINT_PAGES}")
                self._writer.execute("PRAGMA journal_size_limit = 33554432")
            except sqlite3.Error:
                self._writer.close()
                raise

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(
            self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )

    @contextmanager
    def translated_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            name = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            # The second is Python's own error, for stored text that is no longer UTF-8.
            if name in _DAMAGE or str(error).startswith("Could not decode"):
                raise self.damage(str(error).partition(" with text")[0]) from None
            if name not in _REMEDIES:
                raise
            self.failure = f"Cannot use {self.path}: {error}. {_REMEDIES[name]}"
            raise StorageError(self.failure) from error

    def damage(self, finding: str) -> StorageError:
        """Note that the file is damaged, and return the error to raise."""
        self.damaged, self.failure = True, f"Cannot use {self.path}: {finding}. {_REPAIR}"
        return StorageError(self.failure)

    @property
    def in_transaction(self) -> bool:
        """Whether the calling thread is the one writing."""
        return self._writing_thread == threading.get_ident()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Lend a connection. Inside a transaction it is the writer's, which sees its changes."""
        if self.in_transaction:
            yield self._writer
            return
        with self.translated_errors():
            try:
                connection = self._readers.pop()
            except IndexError:
                connection = self._connect()
                connection.execute(f"PRAGMA cache_size = -{_READER_CACHE_KB}")
            try:
                yield connection
            finally:
                if len(self._readers) < _IDLE_READERS:
                    self._readers.append(connection)
                else:
                    connection.close()

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        if self.in_transaction:
            return self._writer.execute(sql, parameters).fetchall()
        with self.reading() as connection:
            try:
                return connection.execute(sql, parameters).fetchall()
            except sqlite3.OperationalError as error:
                # The file was rewritten while FTS5 opened a table. SQLite does not always retry.
                if getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_SCHEMA:
                    raise
            return connection.execute(sql, parameters).fetchall()

    @contextmanager
    def exclusive(self) -> Iterator[sqlite3.Connection]:
        """Hold the writer with no transaction open, as VACUUM and checkpoints need."""
        with self.write_lock, self.translated_errors():
            yield self._writer

    @contextmanager
    def writing(self, *, durable: bool = False) -> Iterator[sqlite3.Connection]:
        """Run a transaction, or join the one this thread has open. `durable` waits for fsync."""
        if self.in_transaction:
            yield self._writer
            return
        writer = self._writer
        with self.write_lock, self.translated_errors():
            self.set_durable(durable)
            changes_before = writer.total_changes
            writer.execute("BEGIN IMMEDIATE")
            self._writing_thread = threading.get_ident()
            try:
                yield writer
                writer.execute("COMMIT")
            finally:
                self._writing_thread = None
                if writer.in_transaction:
                    writer.execute("ROLLBACK")
            if writer.total_changes != changes_before and not self.damaged:
                self.failure = None

    def set_durable(self, durable: bool) -> None:
        """Whether the next commit waits for fsync. The caller holds the write lock."""
        if durable != self._durable:
            self._writer.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            self._durable = durable

    def checkpoint(self) -> None:
        """Move what the log holds into the file, without making writers wait."""
        with self.reading() as connection:
            connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    @contextmanager
    def manual_checkpoints(self) -> Iterator[None]:
        """Keep commits from taking a checkpoint, for which they would hold the write lock."""
        with self.exclusive() as connection:
            connection.execute("PRAGMA wal_autocheckpoint = 0")
        try:
            yield
        finally:
            with self.exclusive() as connection:
                connection.execute(f"PRAGMA wal_autocheckpoint = {_CHECKPOINT_PAGES}")

    def size(self) -> int:
        """Bytes on disk, with the write-ahead log."""
        parts = (self.path, self.path.with_name(self.path.name + "-wal"))
        return sum(part.stat().st_size for part in parts if part.exists())

    def close(self) -> None:
        with self.write_lock:
            while self._readers:
                self._readers.pop().close()
            self._writer.close()
