"""The one write path: a record, its earlier version, its indexes and its jobs commit together."""

import json
import sqlite3
from collections.abc import Collection
from datetime import datetime
from typing import TypeVar

from agentmemory.common.clock import from_millis, to_millis
from agentmemory.common.redaction import may_hold_secret, redact_json
from agentmemory.store.record import Record
from agentmemory.store.results import Change
from agentmemory.store.sqlite import jobs
from agentmemory.store.sqlite.indexes import indexing
from agentmemory.store.sqlite.indexes.indexing import Analyze

R = TypeVar("R", bound=Record)


class Transaction:
    def __init__(
        self, connection: sqlite3.Connection, analyze: Analyze, agent: str, now: datetime
    ) -> None:
        self._connection = connection
        self._analyze = analyze
        self._agent = agent
        self._now = now
        self.changes: list[Change] = []
        self.hidden: list[int] = []
        self.queued_jobs = False

    def put(self, record: R, *, minor: bool = False, redacted: bool = False) -> R:
        """Create or replace a record, and return it as stored.

        A `minor` change, such as a counter, keeps no earlier version and sends no live frame.
        `redacted` vouches that all its text came from a write's input, and saves a second pass.
        """
        if redacted:
            value = record.model_dump_json(exclude_none=True)
        else:
            record, value = _redacted(record)
        located = indexing.locate(self._connection, record)
        if located and located.forgotten_at is not None:
            # The id is in use again, and the new record must inherit nothing.
            self._remove(record, located)
            self.hidden.append(located.seq)
            located = None
        if located is None:
            self._connection.execute(
                "DELETE FROM tombstones WHERE id = ? AND kind = ?", (record.id, record.kind)
            )
        else:
            old_address = located.line[:2]
            if not minor and not self._keep_version(record, old_address, value):
                return record
            if old_address != record.address():
                self._remove_value(old_address)
        self._connection.execute(
            "INSERT INTO kv_store (scope, key, value) VALUES (?, ?, ?)"
            " ON CONFLICT (scope, key) DO UPDATE SET value = excluded.value",
            (*record.address(), value),
        )
        self.changes.append(
            indexing.index(self._connection, record, located, self._analyze, minor=minor)
        )
        return record

    def delete(self, record: Record, *, tombstone: bool = True) -> None:
        """Remove one record with its versions. The tombstone keeps imports from reviving it."""
        located = indexing.locate(self._connection, record)
        if located is None:
            return
        self._remove(record, located)
        if located.forgotten_at is not None:
            self.mark_forgotten(record.kind, record.id, from_millis(located.forgotten_at))
        elif tombstone:
            self.mark_forgotten(record.kind, record.id, self._now)
        self.changes.append(Change(located.seq, record, record.entry(), deleted=True))

    def hide(self, seqs: Collection[int]) -> None:
        """Make any number of records read as forgotten, which is far quicker than deleting them.

        Only `Store.hidden` finds them afterwards, for the caller to delete in slices.
        """
        self._connection.execute(
            "INSERT OR IGNORE INTO erasures SELECT value, ? FROM json_each(?)"
            " WHERE value IN (SELECT seq FROM catalog)",
            (to_millis(self._now), json.dumps(sorted(seqs))),
        )
        self.hidden += seqs

    def mark_forgotten(self, kind: str, record_id: str, moment: datetime) -> None:
        self._connection.execute(
            "INSERT OR REPLACE INTO tombstones VALUES (?, ?, ?)",
            (kind, record_id, to_millis(moment)),
        )

    def add_version(self, record: Record, replaced_at: datetime, replaced_by: str) -> None:
        """Store an earlier version that comes from elsewhere, such as an export."""
        self._insert_version(record, _redacted(record)[1], replaced_at, replaced_by)

    def drop_versions(self, record: Record) -> None:
        self._connection.execute(
            "DELETE FROM history WHERE id = ? AND kind = ?", (record.id, record.kind)
        )

    def enqueue(self, name: str, key: str = "", *, run_at: datetime | None = None) -> None:
        """Ask for a job. Asking again for the same name and key before it runs adds nothing."""
        jobs.enqueue(self._connection, name, key, run_at or self._now)
        self.queued_jobs = True

    def _keep_version(self, record: Record, address: tuple[object, ...], new_value: str) -> bool:
        """Move the stored value to history. Return False if the new one is no different."""
        (old_value,) = self._connection.execute(
            "SELECT value FROM kv_store WHERE scope = ? AND key = ?", address
        ).fetchone()
        if old_value != new_value:
            self._insert_version(record, old_value, self._now, self._agent)
        return bool(old_value != new_value)

    def _insert_version(self, record: Record, value: str, moment: datetime, agent: str) -> None:
        self._connection.execute(
            "INSERT INTO history (kind, id, value, replaced_at, replaced_by)"
            " VALUES (?, ?, ?, ?, ?)",
            (record.kind, record.id, value, to_millis(moment), agent),
        )

    def _remove(self, record: Record, located: indexing.Located) -> None:
        self._remove_value(located.line[:2])
        indexing.unindex(self._connection, located.seq)
        self.drop_versions(record)

    def _remove_value(self, address: tuple[object, ...]) -> None:
        self._connection.execute("DELETE FROM kv_store WHERE scope = ? AND key = ?", address)


def _redacted(record: R) -> tuple[R, str]:
    """Requests arrive redacted; this also covers what jobs, models and imports produce."""
    value = record.model_dump_json(exclude_none=True)
    if may_hold_secret(value):
        fields = json.loads(value)
        masked = redact_json(fields)
        if masked != fields:
            record = record.model_validate(masked)
            value = record.model_dump_json(exclude_none=True)
    return record, value
