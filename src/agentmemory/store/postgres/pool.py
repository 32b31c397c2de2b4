"""Connections to one PostgreSQL database, and its errors in our words."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus
from psycopg.types.numeric import Int8Dumper
from psycopg.types.string import StrDumperUnknown

from agentmemory.common.errors import SettingsError, StorageError, TooLargeError

Connection = psycopg.Connection[Any]
Statement = tuple[str, Sequence[object]]

MOST_CONNECTIONS = 16
_WAIT_SECONDS = 20
# The URL may set others. These make a machine that vanishes an error within seconds.
_DEFAULTS = {
    "application_name": "agentmemory",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "2",
    "tcp_user_timeout": "15000",
}
_SESSION = (
    "SET client_encoding = 'UTF8'",
    # Every query names its access path, so one plan suits it at any size and needs no statistics.
    "SET plan_cache_mode = force_generic_plan",
    "SET enable_seqscan = off",
    "SET jit = off",
    "SET max_parallel_workers_per_gather = 0",
    "SET lock_timeout = '60s'",
    # A frozen server must not keep its tenant's lock.
    "SET idle_in_transaction_session_timeout = '30s'",
)
# libpq gives a refused connection no code.
_REMEDIES = {
    "password": "Correct the user and password in AGENTMEMORY_DATABASE_URL.",
    'relation "': "If the database is being restored, try again afterwards.",
    "does not exist": "Create it, or correct AGENTMEMORY_DATABASE_URL.",
    "pg_hba.conf": "Allow this machine and user in the database's pg_hba.conf.",
    "too many clients": f"Raise max_connections: each server opens up to {MOST_CONNECTIONS}.",
    "permission denied": "Make the user the database's owner, or grant it CREATE there.",
    "read-only": "Point AGENTMEMORY_DATABASE_URL at the primary, not at a standby.",
    "No space left": "Free some space on the database's disk.",
    "lock timeout": "Another server or program is holding a lock. Try again.",
}
_UNUSABLE = (
    psycopg.OperationalError,
    psycopg.InterfaceError,
    errors.InsufficientPrivilege,
    # As while a restore is under way.
    errors.UndefinedTable,
    errors.InvalidSchemaName,
    errors.ReadOnlySqlTransaction,
    errors.IdleInTransactionSessionTimeout,
)


class _TextDumper(StrDumperUnknown):
    """PostgreSQL's text cannot hold NUL. A record's JSON escapes it, so only a label can differ."""

    def dump(self, obj: str) -> bytes:
        return obj.replace("\0", "␀").encode()


class Pool:
    """Fails at once while the database is down, and works again with the first request after."""

    def __init__(self, url: str) -> None:
        try:
            self._options: dict[str, Any] = _DEFAULTS | conninfo_to_dict(url)
        except (psycopg.ProgrammingError, UnicodeError):
            self._options = {}
        # An unescaped @ or / leaves part of the password in another field, which errors would show.
        shown = [str(self._options.get(name, "")) for name in ("host", "port", "dbname")]
        if not self._options or "@" in "".join(shown) or shown[1].strip("0123456789,"):
            raise SettingsError(
                "Bad setting AGENTMEMORY_DATABASE_URL: write postgresql://user:password@host/name, "
                "with any @, /, % or ? in the password percent-encoded."
            ) from None
        host, port, name = shown
        self.place = f"postgresql://{host}{port and ':'}{port}/{name}"
        # Why the last use failed, until one succeeds.
        self.failure: str | None = None
        self._idle: list[Connection] = []
        self._places = threading.Semaphore(MOST_CONNECTIONS)
        self._closed = False

    @contextmanager
    def connection(self, *first: Statement) -> Iterator[tuple[Connection, list[Any]]]:
        """Lend a connection that has run these statements, with the rows of the last.

        They must be safe to repeat: a connection may have died while it was idle.
        """
        if not self._places.acquire(timeout=_WAIT_SECONDS):
            raise StorageError(f"{self.place} is too slow to answer. Check its load.")
        connection = None
        try:
            with self.translated_errors():
                connection = self._take()
                try:
                    rows = run(connection, first)
                except psycopg.Error:
                    if not connection.broken:
                        raise
                    self._close_idle()
                    connection = self._connect()
                    rows = run(connection, first)
                yield connection, rows
            self.failure = None
        finally:
            if connection:
                self._put_back(connection)
            self._places.release()

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self.connection((sql, parameters)) as (_, rows):
            return rows

    @contextmanager
    def translated_errors(self) -> Iterator[None]:
        try:
            yield
        except errors.ProgramLimitExceeded as error:
            message = "A name or an id is too long for PostgreSQL to index. Keep it under 1 KB."
            raise TooLargeError(message) from error
        except _UNUSABLE as error:
            cause = " ".join(str(error).partition("\n")[0].split()).rstrip(".")
            remedies = (remedy for sign, remedy in _REMEDIES.items() if sign in cause)
            remedy = next(remedies, "Check that PostgreSQL runs there, then try again.")
            self.failure = f"Cannot use {self.place}: {cause}. {remedy}"
            raise StorageError(self.failure) from None

    def close(self) -> None:
        self._closed = True
        self._close_idle()

    def _take(self) -> Connection:
        try:
            return self._idle.pop()
        except IndexError:
            return self._connect()

    def _connect(self) -> Connection:
        connection = psycopg.connect(
            autocommit=True, prepare_threshold=0, cursor_factory=psycopg.RawCursor, **self._options
        )
        connection.prepared_max = 300
        connection.adapters.register_dumper(str, _TextDumper)
        # One type for every size of number, so that a statement is prepared once.
        connection.adapters.register_dumper(int, Int8Dumper)
        connection.execute("; ".join(_SESSION), prepare=False)
        return connection

    def _put_back(self, connection: Connection) -> None:
        if connection.pgconn.transaction_status == TransactionStatus.IDLE and not self._closed:
            self._idle.append(connection)
        else:
            connection.close()

    def _close_idle(self) -> None:
        idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()


def run(connection: Connection, statements: Sequence[Statement]) -> list[Any]:
    """Send the statements in one round trip, and return the rows of the last."""
    if not statements:
        return []
    if len(statements) == 1:
        cursor = connection.execute(*statements[0])
    else:
        with connection.pipeline():
            for statement in statements:
                cursor = connection.execute(*statement)
    return cursor.fetchall() if cursor.pgresult and cursor.pgresult.nfields else []


def numbers(values: Sequence[int]) -> str:
    """A parameter for bigint[], written far more quickly than the driver would."""
    return "{" + ",".join(map(str, values)) + "}"
