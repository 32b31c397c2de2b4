"""The log through which each server hears of every commit, its own and the others', in order."""

import json
import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from agentmemory.common.errors import StorageError
from agentmemory.store.backend import Hear
from agentmemory.store.postgres.pool import Pool, Statement
from agentmemory.store.row import Change, steps_of

# A server that falls further behind than this many commits has to open the tenant again.
_KEPT = 20_000
_TRIMMED_EVERY = 100


class Head(NamedTuple):
    """One commit's place in the log, and the counters that only the lock's holder may move."""

    position: int
    # Random, to tell this commit from another at its position, as after a restore.
    mark: int
    last_seq: int
    last_frame: int


class Commit(NamedTuple):
    head: Head
    changes: Sequence[Change]
    stale: Sequence[int]


class ChangeLog:
    def __init__(self, pool: Pool, schema: str) -> None:
        self._pool = pool
        self._table = f'"{schema}".changes'
        self._lock = threading.RLock()
        self.hear: Hear = lambda changes, stale: None
        self.lost_track = False
        (row,) = pool.rows(
            f"SELECT {', '.join(Head._fields)} FROM {self._table} ORDER BY position DESC LIMIT 1"
        )
        self.head = Head(*row)
        self._since = (
            f"SELECT {', '.join(Head._fields)}, CASE WHEN position > $1 THEN news END"
            f" FROM {self._table} WHERE position >= $1 ORDER BY position"
        )

    def since(self, known: Head) -> Statement:
        return self._since, (known.position,)

    def catch_up(self) -> None:
        known = self.head
        self.take(known, self._pool.rows(*self.since(known)))

    def take(self, known: Head, rows: Sequence[Any]) -> None:
        """Pass on the commits in the answer to `since`."""
        if self.lost_track or not rows or rows[0][:4] != known:
            self.lost_track = True
            raise StorageError(
                "The database was restored, or this server fell behind it. Try again."
            )
        for row in rows[1:]:
            self.publish(_commit(row))

    def append(
        self, after: Head, last_seq: int, changes: Sequence[Change], stale: Sequence[int]
    ) -> tuple[Commit, list[Statement]]:
        """The next commit, and what stores it. The caller holds the tenant's lock."""
        frames = after.last_frame + sum(len(steps_of(change)) for change in changes)
        head = Head(after.position + 1, secrets.randbits(63), last_seq, frames)
        news = json.dumps([changes, stale], separators=(",", ":"))
        statements: list[Statement] = [
            (f"INSERT INTO {self._table} VALUES ($1, $2, $3, $4, $5)", (*head, news))
        ]
        if head.position % _TRIMMED_EVERY == 0:
            sql = f"DELETE FROM {self._table} WHERE position < $1"
            statements.append((sql, (head.position - _KEPT,)))
        return Commit(head, changes, stale), statements

    def publish(self, commit: Commit) -> None:
        with self._lock:
            # Another thread may have read it from the table first.
            if commit.head.position == self.head.position + 1:
                self.hear(commit.changes, commit.stale)
                self.head = commit.head

    @contextmanager
    def recent(self, frames: int) -> Iterator[tuple[int, list[Sequence[Change]]]]:
        with self._lock:
            head = self.head
            rows = self._pool.rows(
                f"SELECT {', '.join(Head._fields)}, news FROM {self._table}"
                " WHERE position <= $1 AND last_frame > $2 ORDER BY position",
                (head.position, head.last_frame - frames),
            )
            commits = [_commit(row).changes for row in rows]
            shown = sum(len(steps_of(change)) for changes in commits for change in changes)
            yield head.last_frame - shown, commits


def _commit(row: Sequence[Any]) -> Commit:
    changes, stale, *_ = json.loads(row[4])
    # A newer release may add fields.
    known = len(Change._fields)
    return Commit(Head(*row[:4]), [Change._make(change[:known]) for change in changes], stale)
