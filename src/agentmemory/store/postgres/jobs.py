"""Jobs as rows that any server may take. A lease lasts only while its holder renews it."""

import logging
import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from agentmemory.common.clock import from_millis, to_millis
from agentmemory.common.errors import StorageError
from agentmemory.store.postgres.database import BEGIN, CLAIM_LOCK, Database, lock
from agentmemory.store.postgres.pool import run
from agentmemory.store.results import Claim, JobCounts

log = logging.getLogger(__name__)

_RENEWAL_SECONDS = 2
# By the database's clock, so that the servers' need not agree.
_LEASE = "clock_timestamp() + interval '10 seconds'"
_FREED = "owner = NULL, leased_until = NULL"
_SAME_JOB = "ON CONFLICT (name, hashtextextended(key, 0))"
# The jobs of a lane run one at a time, as they do in one process, and may rely on that.
_NEXT = (
    "SELECT id FROM @.jobs WHERE name || '' = ANY($1::text[]) AND NOT failed AND run_at <= $2"
    " AND NOT EXISTS (SELECT FROM @.jobs WHERE leased_until IS NOT NULL"
    "  AND leased_until > clock_timestamp() AND name || '' = ANY($1))"
    " ORDER BY run_at, id LIMIT 1"
)


def enqueue(database: Database, name: str, key: str, run_at: datetime) -> None:
    database.write(
        f"INSERT INTO @.jobs AS j (name, key, run_at) VALUES ($1, $2, $3) {_SAME_JOB} DO UPDATE"
        " SET requests = j.requests + 1, run_at = least(j.run_at, excluded.run_at),"
        " attempts = CASE WHEN j.failed THEN 0 ELSE j.attempts END, failed = false",
        (name, key, to_millis(run_at)),
    )


class JobQueue:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._owner = secrets.token_hex(8)
        self._held: set[int] = set()
        self._renewer: threading.Thread | None = None
        self._closed = threading.Event()

    def recover(self, recurring: dict[str, datetime]) -> None:
        with self._database.writing():
            self._database.write("UPDATE @.jobs SET failed = false, attempts = 0 WHERE failed")
            self._database.write(
                "INSERT INTO @.jobs (name, key, run_at)"
                f" SELECT unnest($1::text[]), '', unnest($2::bigint[]) {_SAME_JOB} DO NOTHING",
                (list(recurring), [*map(to_millis, recurring.values())]),
            )

    def claim(self, names: Sequence[str], now: datetime, until: datetime) -> Claim | None:
        """`until` does not apply: the lease lasts as long as this process works on the job."""
        database, due = self._database, (list(names), to_millis(now))
        if not database.rows(_NEXT, due):
            return None
        take = database.qualified(
            f"UPDATE @.jobs SET owner = $3, leased_until = {_LEASE}"
            f" WHERE id = ({_NEXT} FOR UPDATE SKIP LOCKED)"
            " RETURNING id, name, key, attempts, requests"
        )
        statements = (BEGIN, lock(CLAIM_LOCK, database.number), (take, (*due, self._owner)))
        with database.pool.connection(*statements) as (connection, rows):
            run(connection, [("COMMIT", ())])
        if not rows:
            return None
        self._held.add(rows[0][0])
        if self._renewer is None:
            self._renewer = threading.Thread(target=self._renew, name="leases", daemon=True)
            self._renewer.start()
        return Claim(*rows[0])

    def finish(self, claim: Claim, next_run: datetime | None) -> None:
        with self._ending(claim):
            if next_run is None and self._database.rows(
                "DELETE FROM @.jobs WHERE id = $1 AND owner = $2 AND requests = $3 RETURNING id",
                (claim.id, self._owner, claim.requests),
            ):
                return
            self._database.rows(
                f"UPDATE @.jobs SET {_FREED}, attempts = 0, last_error = NULL, run_at ="
                " CASE WHEN requests = $3 THEN coalesce($4::bigint, run_at) ELSE run_at END"
                " WHERE id = $1 AND owner = $2",
                (claim.id, self._owner, claim.requests, next_run and to_millis(next_run)),
            )

    def fail(self, claim: Claim, error: str, retry_at: datetime | None) -> None:
        with self._ending(claim):
            self._database.rows(
                f"UPDATE @.jobs SET {_FREED}, attempts = attempts + 1, last_error = $3,"
                " failed = $4::bigint IS NULL, run_at = coalesce($4, run_at)"
                " WHERE id = $1 AND owner = $2",
                (claim.id, self._owner, error, retry_at and to_millis(retry_at)),
            )

    def counts(self, now: datetime) -> JobCounts:
        (row,) = self._database.rows(
            "SELECT count(*) FILTER (WHERE NOT failed AND run_at <= $1),"
            " count(*) FILTER (WHERE NOT failed AND last_error IS NOT NULL),"
            " count(*) FILTER (WHERE failed),"
            " (SELECT name || ': ' || last_error FROM @.jobs WHERE last_error IS NOT NULL"
            "  ORDER BY run_at DESC LIMIT 1) FROM @.jobs",
            (to_millis(now),),
        )
        return JobCounts(*row)

    def queued(self, name: str | None = None) -> list[tuple[str, str, datetime]]:
        rows = self._database.rows(
            "SELECT name, key, run_at FROM @.jobs WHERE name = coalesce($1::text, name)", (name,)
        )
        return [(its_name, key, from_millis(run_at)) for its_name, key, run_at in rows]

    def close(self) -> None:
        """Hand over what was cut off, so that the next server need not wait for the lease."""
        self._closed.set()
        self._update_held(_FREED)

    @contextmanager
    def _ending(self, claim: Claim) -> Iterator[None]:
        try:
            yield
        finally:
            # If the database was away, the lease runs out and the job is repeated.
            self._held.discard(claim.id)

    def _renew(self) -> None:
        while not self._closed.wait(_RENEWAL_SECONDS):
            self._update_held(f"leased_until = {_LEASE}")

    def _update_held(self, assignments: str) -> None:
        sql = f"UPDATE @.jobs SET {assignments} WHERE id = $1 AND owner = $2"
        try:
            for job in self._held.copy():
                self._database.rows(sql, (job, self._owner))
        except StorageError as error:
            log.warning("Another server may repeat a job of this one: %s", error)
