"""One tenant's database: records, audit log, jobs and indexes."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from agentmemory.common.clock import Clock
from agentmemory.store.reader import Reader
from agentmemory.store.sqlite import audit
from agentmemory.store.sqlite.database import Database
from agentmemory.store.sqlite.indexing import Analyze, Change
from agentmemory.store.sqlite.jobs import JobQueue
from agentmemory.store.sqlite.migrations import migrate
from agentmemory.store.transaction import Transaction

log = logging.getLogger(__name__)


class Store:
    def __init__(self, path: Path, analyze: Analyze, clock: Clock) -> None:
        self.database = Database(path)
        try:
            migrate(self.database)
        except BaseException:
            self.database.close()
            raise
        self.analyze = analyze
        # Sees every agent's records. Operations read through `Call.records` instead.
        self.records = Reader(self.database)
        self.audit = audit.AuditLog(self.database)
        self.jobs = JobQueue(self.database)
        # Called after each commit, in commit order and before the next write: keep them quick.
        self.listeners: list[Callable[[Sequence[Change]], None]] = []
        self.job_listeners: list[Callable[[], None]] = []
        self._clock = clock
        self._open: Transaction | None = None

    def write(
        self, operation: str, agent: str, *, durable: bool = True
    ) -> AbstractContextManager[Transaction]:
        """Run an audited transaction, or join the one this thread has open."""
        if self.database.in_transaction and self._open is not None:
            return nullcontext(self._open)
        return self._transaction(operation, agent, durable)

    @contextmanager
    def _transaction(self, operation: str, agent: str, durable: bool) -> Iterator[Transaction]:
        with self.database.write_lock:
            with self.database.writing(durable=durable) as connection:
                now = self._clock()
                self._open = transaction = Transaction(connection, self.analyze, agent, now)
                try:
                    yield transaction
                finally:
                    self._open = None
                if transaction.changes:
                    ids = dict.fromkeys(change.record.id for change in transaction.changes)
                    audit.append(connection, now, agent, operation, list(ids))
            if transaction.changes:
                self.publish(transaction.changes)
        if transaction.queued_jobs:
            for wake in self.job_listeners:
                wake()

    @property
    def uncommitted(self) -> Sequence[Change]:
        """What the calling thread's open transaction has changed so far."""
        return self._open.changes if self.database.in_transaction and self._open else ()

    def publish(self, changes: Sequence[Change]) -> None:
        for listener in self.listeners:
            try:
                listener(changes)
            except Exception:
                # The write is committed, so its caller must not be told that it failed.
                log.exception("A listener failed after a commit")

    def meta(self, key: str) -> str | None:
        """Read a note about the database itself. Notes are not audited or exported."""
        rows = self.database.rows("SELECT value FROM meta WHERE key = ?", (key,))
        return str(rows[0][0]) if rows else None

    def set_meta(self, key: str, value: str) -> None:
        with self.database.writing() as connection:
            connection.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))

    def close(self) -> None:
        self.database.close()
