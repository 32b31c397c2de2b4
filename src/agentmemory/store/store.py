"""One tenant's database: records, audit log, jobs and indexes."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from agentmemory.common.clock import Clock
from agentmemory.store.reader import HiddenReader, Reader
from agentmemory.store.results import Change, Rebuilt
from agentmemory.store.sqlite import audit, scrub
from agentmemory.store.sqlite.database import Database
from agentmemory.store.sqlite.foreign_rows import ForeignRows
from agentmemory.store.sqlite.indexes import rebuild
from agentmemory.store.sqlite.indexes.indexing import Analyze
from agentmemory.store.sqlite.indexes.vectors import VectorTable
from agentmemory.store.sqlite.jobs import JobQueue
from agentmemory.store.sqlite.migrations import migrate
from agentmemory.store.transaction import Transaction

log = logging.getLogger(__name__)


class Store:
    def __init__(self, path: Path, analyze: Analyze, clock: Clock) -> None:
        self._database = Database(path)
        try:
            migrate(self._database)
        except BaseException:
            self._database.close()
            raise
        self.path = path
        self.analyze = analyze
        # Sees every agent's records. Operations read through `Call.records` instead.
        self.records = Reader(self._database)
        self.hidden = HiddenReader(self._database)
        self.audit = audit.AuditLog(self._database)
        self.jobs = JobQueue(self._database)
        self.vectors = VectorTable(self._database)
        self.foreign_rows = ForeignRows(self._database)
        # Called after each commit, in commit order and before the next write: keep them quick.
        self.listeners: list[Callable[[Sequence[Change]], None]] = []
        # Called with the seqs of records as they are hidden. `listeners` hear of each as it goes.
        self.hiding_listeners: list[Callable[[Sequence[int]], None]] = []
        self.job_listeners: list[Callable[[], None]] = []
        self._clock = clock
        self._open: Transaction | None = None

    def write(
        self, operation: str, agent: str, *, durable: bool = True
    ) -> AbstractContextManager[Transaction]:
        """Run an audited transaction, or join the one this thread has open."""
        if self._database.in_transaction and self._open is not None:
            return nullcontext(self._open)
        return self._transaction(operation, agent, durable)

    @contextmanager
    def _transaction(self, operation: str, agent: str, durable: bool) -> Iterator[Transaction]:
        with self._database.write_lock:
            with self._database.writing(durable=durable) as connection:
                now = self._clock()
                self._open = transaction = Transaction(connection, self.analyze, agent, now)
                try:
                    yield transaction
                finally:
                    self._open = None
                if transaction.changes:
                    ids = dict.fromkeys(change.record.id for change in transaction.changes)
                    audit.append(connection, now, agent, operation, list(ids))
            if transaction.hidden:
                for note in self.hiding_listeners:
                    note(transaction.hidden)
            if transaction.changes:
                self._publish(transaction.changes)
        if transaction.queued_jobs:
            for wake in self.job_listeners:
                wake()

    @property
    def uncommitted(self) -> Sequence[Change]:
        """What the calling thread's open transaction has changed so far."""
        return self._open.changes if self._database.in_transaction and self._open else ()

    def _publish(self, changes: Sequence[Change]) -> None:
        for listener in self.listeners:
            try:
                listener(changes)
            except Exception:
                # The write is committed, so its caller must not be told that it failed.
                log.exception("A listener failed after a commit")

    def meta(self, key: str) -> str | None:
        """Read a note about the database itself. Notes are not audited or exported."""
        rows = self._database.rows("SELECT value FROM meta WHERE key = ?", (key,))
        return str(rows[0][0]) if rows else None

    def set_meta(self, key: str, value: str) -> None:
        with self._database.writing() as connection:
            connection.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))

    @property
    def in_transaction(self) -> bool:
        """Whether the calling thread is the one writing."""
        return self._database.in_transaction

    @property
    def failure(self) -> str | None:
        """Why the database cannot be used at present, with the remedy."""
        return self._database.failure

    def size(self) -> int:
        """Bytes on disk."""
        return self._database.size()

    def rebuild_indexes(self) -> Rebuilt:
        """Make the catalog, tags and keywords again from the records."""
        return rebuild.rebuild_indexes(self._database, self.analyze, self._publish)

    def clear_traces(self) -> bool:
        """Clear deleted text from the keyword index and the log, in steps that hold up no writer.

        False if a reader was in the way: try again later.
        """
        scrub.merge_keywords(self._database)
        return scrub.empty_log(self._database)

    def rewrite(self, *, give_way: bool) -> bool:
        """Clear the stray copies that `clear_traces` leaves. Writers wait, unless it gives way.

        False if it gave way, or a reader was in the way: try again later.
        """
        database = self._database
        return scrub.rewrite_file(database, give_way=give_way) and scrub.empty_log(database)

    def copies(self) -> list[Path]:
        """The copies of the file that were set aside before an upgrade, a restore or a salvage."""
        found = self.path.parent.glob(f"{self.path.name}.before-*")
        return sorted(each for each in found if not each.name.endswith(("-wal", "-shm")))

    def close(self) -> None:
        self._database.close()
