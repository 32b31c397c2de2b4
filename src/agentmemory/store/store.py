"""One tenant's database: records, audit log, jobs and indexes."""

import logging
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from agentmemory.common.clock import Clock
from agentmemory.store.backend import Backend
from agentmemory.store.parsed_lately import PARSED_LATELY
from agentmemory.store.reader import HiddenReader, Reader
from agentmemory.store.results import Rebuilt
from agentmemory.store.row import Analyze, Change
from agentmemory.store.sqlite.backend import SqliteBackend
from agentmemory.store.sqlite.foreign_rows import ForeignRows
from agentmemory.store.transaction import Transaction

__all__ = ["ForeignRows", "Store"]

log = logging.getLogger(__name__)


class Store:
    def __init__(self, database: Path | Backend, analyze: Analyze, clock: Clock) -> None:
        self._backend = backend = (
            SqliteBackend(database) if isinstance(database, Path) else database
        )
        self.foreign_rows: ForeignRows | None = None
        if isinstance(backend, SqliteBackend):
            self._database = backend.database
            self.foreign_rows = ForeignRows(backend.database)
        # A path, or a URL with no password.
        self.place = backend.place
        self.analyze = analyze
        # Sees every agent's records. Operations read through `Call.records` instead.
        self.records = Reader(backend.reading)
        self.hidden = HiddenReader(backend.reading)
        self.audit = self._backend.audit
        self.jobs = self._backend.jobs
        self.vectors = self._backend.vectors
        # Called after each commit, on whichever server, in commit order and before the next write.
        # They must be quick, and must not write to a shared store.
        self.listeners: list[Callable[[Sequence[Change]], None]] = []
        # Called with the seqs of records as they are hidden, or get a vector on a shared store.
        # `listeners` hear of each hidden one as it goes.
        self.hiding_listeners: list[Callable[[Sequence[int]], None]] = []
        # Called with the names of the jobs that a commit asked for.
        self.job_listeners: list[Callable[[Collection[str]], None]] = []
        self._clock = clock
        self._open: Transaction | None = None
        self._shared_log = backend.shared_log
        if self._shared_log:
            self._shared_log.follow(self._hear)

    def write(
        self, operation: str, agent: str, *, author: str | None = None, durable: bool = True
    ) -> AbstractContextManager[Transaction]:
        """Run an audited transaction, or join the one this thread has open."""
        if self._backend.in_transaction and self._open is not None:
            return nullcontext(self._open)
        return self._transaction(operation, agent, author, durable)

    @contextmanager
    def _transaction(
        self, operation: str, agent: str, author: str | None, durable: bool
    ) -> Iterator[Transaction]:
        with self._backend.write_lock:
            with self._backend.writing(durable=durable) as writing:
                now = self._clock()
                self._open = transaction = Transaction(writing, self.analyze, agent, author, now)
                try:
                    yield transaction
                finally:
                    self._open = None
                if transaction.changes:
                    ids = dict.fromkeys(change.id for change in transaction.changes)
                    writing.audit(now, agent, operation, list(ids), author)
                if self._shared_log:
                    self._shared_log.announce(transaction.changes, transaction.hidden)
            if not self._shared_log:
                self._hear(transaction.changes, transaction.hidden)
        if transaction.queued_jobs:
            for wake in self.job_listeners:
                wake(transaction.queued_jobs)

    @property
    def uncommitted(self) -> Sequence[Change]:
        """What the calling thread's open transaction has changed so far."""
        return self._open.changes if self._backend.in_transaction and self._open else ()

    @property
    def is_shared(self) -> bool:
        """Whether other servers may write to it too."""
        return self._shared_log is not None

    def catch_up(self) -> None:
        """Have the listeners hear of all that other servers have committed."""
        if self._shared_log:
            self._shared_log.catch_up()

    @property
    def lost_track(self) -> bool:
        """Whether it has missed commits for good, and must be opened again."""
        return self._shared_log is not None and self._shared_log.lost_track

    def recent_commits(
        self, frames: int
    ) -> AbstractContextManager[tuple[int, list[Sequence[Change]]]]:
        """The commits behind the stream's last frames, and the number of the frame before them.

        A listener added meanwhile hears of exactly the commits that follow.
        """
        if self._shared_log:
            return self._shared_log.recent(frames)
        # A file keeps none. Counting from the time keeps numbers rising across restarts.
        return nullcontext((time.time_ns() // 1000, []))

    def _hear(self, changes: Sequence[Change], stale: Sequence[int]) -> None:
        if stale:
            for note in self.hiding_listeners:
                note(stale)
        if any(change.deleted for change in changes):
            PARSED_LATELY.clear()  # Forgotten text is not to linger in memory either.
        if changes:
            self._publish(changes)

    def _publish(self, changes: Sequence[Change]) -> None:
        for listener in self.listeners:
            try:
                listener(changes)
            except Exception:
                # The write is committed, so its caller must not be told that it failed.
                log.exception("A listener failed after a commit")

    def meta(self, key: str) -> str | None:
        """Read a note about the database itself. Notes are not audited or exported."""
        return self._backend.meta(key)

    def set_meta(self, key: str, value: str) -> None:
        self._backend.set_meta(key, value)

    @property
    def in_transaction(self) -> bool:
        """Whether the calling thread is the one writing."""
        return self._backend.in_transaction

    @property
    def failure(self) -> str | None:
        """Why the database cannot be used at present, with the remedy."""
        return self._backend.failure

    def size(self) -> int:
        """Bytes on disk."""
        return self._backend.size()

    def rebuild_indexes(self) -> Rebuilt:
        """Make the catalog, tags and keywords again from the records."""
        return self._backend.rebuild_indexes(self.analyze, self._publish)

    def clear_traces(self) -> bool:
        """Clear deleted text from the keyword index and the log, in steps that hold up no writer.

        False if a reader was in the way: try again later.
        """
        return self._backend.clear_traces()

    def rewrite(self, *, give_way: bool) -> bool:
        """Clear the stray copies that `clear_traces` leaves. Writers wait, unless it gives way.

        False if it gave way, or a reader was in the way: try again later.
        """
        return self._backend.rewrite(give_way=give_way)

    def pack_older_rows(self) -> bool:
        """Compress a few rows that an earlier release stored. False once none is left."""
        return self._backend.pack_older_rows()

    def copies(self) -> list[Path]:
        """The copies of the file that were set aside before an upgrade, a restore or a salvage."""
        return self._backend.copies()

    def close(self) -> None:
        self._backend.close()
