"""Jobs as rows. One stays until it is done, so a crash only repeats it."""

import sqlite3
from collections.abc import Sequence
from datetime import datetime

from agentmemory.common.clock import from_millis, to_millis
from agentmemory.store.results import Claim, JobCounts
from agentmemory.store.sqlite.database import Database


def enqueue(connection: sqlite3.Connection, name: str, key: str, run_at: datetime) -> None:
    connection.execute(
        "INSERT INTO jobs (name, key, run_at) VALUES (?, ?, ?) ON CONFLICT (name, key) DO UPDATE"
        " SET requests = requests + 1, run_at = min(run_at, excluded.run_at),"
        " attempts = attempts * (NOT failed), failed = 0",
        (name, key, to_millis(run_at)),
    )


class JobQueue:
    def __init__(self, database: Database) -> None:
        self._database = database

    def recover(self, recurring: dict[str, datetime]) -> None:
        with self._database.writing() as connection:
            connection.execute(
                "UPDATE jobs SET leased_until = NULL, failed = 0, attempts = 0"
                " WHERE leased_until IS NOT NULL OR failed"
            )
            connection.executemany(
                "INSERT OR IGNORE INTO jobs (name, key, run_at) VALUES (?, '', ?)",
                [(name, to_millis(first_run)) for name, first_run in recurring.items()],
            )

    def claim(self, names: Sequence[str], now: datetime, until: datetime) -> Claim | None:
        sql = (
            "SELECT id, name, key, attempts, requests FROM jobs"
            f" WHERE name IN ({','.join('?' * len(names))}) AND NOT failed"
            " AND max(run_at, coalesce(leased_until, run_at)) <= ? ORDER BY run_at, id LIMIT 1"
        )
        parameters = (*names, to_millis(now))
        if not self._database.rows(sql, parameters):
            return None  # An idle worker never takes the write lock.
        with self._database.writing() as connection:
            row = connection.execute(sql, parameters).fetchone()
            if row is None:
                return None
            connection.execute(
                "UPDATE jobs SET leased_until = ? WHERE id = ?", (to_millis(until), row[0])
            )
        return Claim(*row)

    def finish(self, claim: Claim, next_run: datetime | None) -> None:
        unchanged = "id = ? AND requests = ?"
        with self._database.writing() as connection:
            connection.execute(
                "UPDATE jobs SET leased_until = NULL, attempts = 0, last_error = NULL WHERE id = ?",
                (claim.id,),
            )
            if next_run is None:
                connection.execute(
                    f"DELETE FROM jobs WHERE {unchanged}", (claim.id, claim.requests)
                )
            else:
                connection.execute(
                    f"UPDATE jobs SET run_at = ? WHERE {unchanged}",
                    (to_millis(next_run), claim.id, claim.requests),
                )

    def fail(self, claim: Claim, error: str, retry_at: datetime | None) -> None:
        with self._database.writing() as connection:
            connection.execute(
                "UPDATE jobs SET leased_until = NULL, attempts = attempts + 1, last_error = ?,"
                " failed = ?, run_at = coalesce(?, run_at) WHERE id = ?",
                (error, retry_at is None, retry_at and to_millis(retry_at), claim.id),
            )

    def counts(self, now: datetime) -> JobCounts:
        (row,) = self._database.rows(
            "SELECT count(*) FILTER (WHERE NOT failed AND run_at <= ?),"
            " count(*) FILTER (WHERE NOT failed AND last_error IS NOT NULL),"
            " count(*) FILTER (WHERE failed),"
            " (SELECT name || ': ' || last_error FROM jobs WHERE last_error IS NOT NULL"
            "  ORDER BY run_at DESC LIMIT 1) FROM jobs",
            (to_millis(now),),
        )
        return JobCounts(*row)

    def queued(self, name: str | None = None) -> list[tuple[str, str, datetime]]:
        rows = self._database.rows(
            "SELECT name, key, run_at FROM jobs WHERE name = coalesce(?, name)", (name,)
        )
        return [(its_name, key, from_millis(run_at)) for its_name, key, run_at in rows]
