"""One tenant's schema: reads on any connection, and one writer at a time among all servers."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus

from agentmemory.common.errors import StorageError
from agentmemory.store.postgres.changes import ChangeLog, Head
from agentmemory.store.postgres.pool import Connection, Pool, Statement, run
from agentmemory.store.postgres.stored import Stored
from agentmemory.store.row import Change
from agentmemory.store.write_lock import WriteLock

# The first halves of our advisory locks. The second is the tenant's number.
SETUP_LOCK, WRITE_LOCK, CLAIM_LOCK = 0x616D7301, 0x616D7302, 0x616D7303
BEGIN: Statement = ("BEGIN ISOLATION LEVEL READ COMMITTED", ())
_MOST_UNSENT = 500


def lock(purpose: int, number: int) -> Statement:
    return "SELECT pg_advisory_xact_lock($1::int, $2::int)", (purpose, number)


@dataclass(slots=True)
class OpenTransaction:
    connection: Connection
    began_after: Head
    last_seq: int
    # Writes wait here, to travel with the next read or with the commit.
    unsent: list[Statement] = field(default_factory=list)
    # The records of the id that was last read, unless written since. A write often follows.
    seen: list[Stored] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    # Records that other servers must read again, though they did not change.
    stale: list[int] = field(default_factory=list)
    # Whether it stores something of the user's, and so makes a new tenant a lasting one.
    keeps_tenant: bool = False


class Database:
    def __init__(self, pool: Pool, schema: str, number: int, *, is_kept: bool) -> None:
        self.pool, self.schema, self.number = pool, schema, number
        self.write_lock = WriteLock()
        self.log = ChangeLog(pool, schema)
        self.qualified = lru_cache(1024)(lambda sql: sql.replace("@.", f'"{schema}".'))
        self._is_kept = is_kept
        self._local = threading.local()

    @property
    def open(self) -> OpenTransaction | None:
        """The calling thread's transaction."""
        return getattr(self._local, "open", None)

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        """Inside a transaction this sees its changes. Outside, it may be sent twice."""
        if (transaction := self.open) is None:
            return self.pool.rows(self.qualified(sql), parameters)
        return self._send(transaction, (self.qualified(sql), parameters))

    def write(self, sql: str, parameters: Sequence[object] = ()) -> None:
        """Add a statement to this thread's transaction, or run it in one of its own."""
        if (transaction := self.open) is None:
            with self.writing():
                self.write(sql, parameters)
            return
        transaction.unsent.append((self.qualified(sql), parameters))
        if len(transaction.unsent) >= _MOST_UNSENT:
            self._send(transaction)

    @contextmanager
    def writing(self) -> Iterator[OpenTransaction]:
        """Run a transaction, or join this thread's. Listeners first hear of all earlier ones."""
        if self.open:
            yield self.open
            return
        with self.write_lock:
            known = self.log.head
            opening = (BEGIN, lock(WRITE_LOCK, self.number), self.log.since(known))
            with self.pool.connection(*opening) as (connection, rows):
                try:
                    self.log.take(known, rows)
                    head = self.log.head
                    self._local.open = transaction = OpenTransaction(
                        connection, head, head.last_seq
                    )
                    yield transaction
                    self._commit(transaction)
                finally:
                    self._local.open = None
                    if connection.pgconn.transaction_status != TransactionStatus.IDLE:
                        # If this fails too, the pool closes the connection, to the same effect.
                        with suppress(psycopg.Error):
                            connection.execute("ROLLBACK", prepare=False)

    def _commit(self, transaction: OpenTransaction) -> None:
        if transaction.connection.pgconn.transaction_status != TransactionStatus.INTRANS:
            # COMMIT would roll it back, and report no error.
            raise StorageError(self.pool.failure or "A statement of this write failed.")
        commit, before = None, transaction.began_after
        if transaction.changes or transaction.stale or transaction.last_seq != before.last_seq:
            commit, statements = self.log.append(
                before, transaction.last_seq, transaction.changes, transaction.stale
            )
            transaction.unsent += statements
        if transaction.keeps_tenant and not self._is_kept:
            sql = "UPDATE agentmemory.tenants SET kept = true WHERE number = $1"
            transaction.unsent.append((sql, (self.number,)))
        self._send(transaction, ("COMMIT", ()))
        self._is_kept |= transaction.keeps_tenant
        self._local.open = None
        if commit:
            self.log.publish(commit)

    def _send(self, transaction: OpenTransaction, *last: Statement) -> list[Any]:
        statements, transaction.unsent = [*transaction.unsent, *last], []
        with self.pool.translated_errors():
            return run(transaction.connection, statements)
