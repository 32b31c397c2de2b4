"""The one write path: a record, its earlier version, its indexes and its jobs commit together."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TypeVar

from agentmemory.common.clock import from_millis, to_millis
from agentmemory.common.redaction import may_hold_secret, redact_json
from agentmemory.store.backend import Writing
from agentmemory.store.record import Record
from agentmemory.store.row import Analyze, Change, Located, change_of, row_of, row_with_terms

R = TypeVar("R", bound=Record)


class Transaction:
    def __init__(
        self, writing: Writing, analyze: Analyze, agent: str, author: str | None, now: datetime
    ) -> None:
        self._writing = writing
        self._analyze = analyze
        self._editor = author or agent
        self._author = author
        self._now = now
        self.changes: list[Change] = []
        self.hidden: list[int] = []
        self.queued_jobs: set[str] = set()

    def put(
        self, record: R, *, minor: bool = False, redacted: bool = False, moved: bool = False
    ) -> R:
        """Create or replace a record, and return it as stored.

        A `minor` change, such as a counter, keeps no earlier version and sends no live frame.
        `redacted` vouches that all its text came from a write's input, and saves a second pass.
        A new record's author is the writer, and a stored one keeps its own. Only in a `minor`
        change, or when it is `moved` from another id, does the one on `record` count.
        """
        located = self._writing.locate(record.kind, record.id)
        if located and located.forgotten_at is not None:
            # The id is in use again, and the new record must inherit nothing.
            self._remove(record, located)
            self.hidden.append(located.seq)
            located = None
        old_value = self._writing.value(located) if located and not minor else None
        if record.signed and not (minor or moved):
            record = _by(record, self._author if old_value is None else _author_in(old_value))
        if redacted:
            value = record.model_dump_json(exclude_none=True)
        else:
            record, value = _redacted(record)
        if value == old_value:
            return record
        if old_value is not None:
            at = to_millis(self._now)
            self._writing.add_version(record.kind, record.id, old_value, at, self._editor)
        row = row_of(record, value, self._analyze)
        if located is None:
            seq, rewritten = self._writing.insert(row), True
        else:
            seq, rewritten = located.seq, self._writing.update(located, row)
        new_terms = rewritten and bool(row.terms)
        self.changes.append(
            change_of(seq, row, row.line, created=not located, minor=minor, new_terms=new_terms)
        )
        return record

    @contextmanager
    def on_behalf_of(self, author: str | None) -> Iterator[None]:
        """New records hold this person's words meanwhile. The audit log still names the writer."""
        writer, self._author = self._author, author
        try:
            yield
        finally:
            self._author = writer

    def append(
        self, records: Sequence[tuple[Record, str | None]], author: str | None = None
    ) -> None:
        """Create redacted records, each with its `terms_of`, and look nothing up.

        The caller has learnt from `Reader.presence`, in this transaction, that the ids are free.
        """
        rows = [
            row_with_terms(record, _by(record, author).model_dump_json(exclude_none=True), terms)
            for record, terms in records
        ]
        for seq, row in zip(self._writing.append(rows), rows, strict=True):
            self.changes.append(
                change_of(seq, row, row.line, created=True, new_terms=bool(row.terms))
            )

    def delete(self, record: Record, *, tombstone: bool = True) -> None:
        """Remove one record with its versions. The tombstone keeps imports from reviving it."""
        located = self._writing.locate(record.kind, record.id)
        if located is None:
            return
        self._remove(record, located)
        if located.forgotten_at is not None:
            self.mark_forgotten(record.kind, record.id, from_millis(located.forgotten_at))
        elif tombstone:
            self.mark_forgotten(record.kind, record.id, self._now)
        self.changes.append(change_of(located.seq, record, located.line, deleted=True))

    def hide(self, seqs: Collection[int]) -> None:
        """Make any number of records read as forgotten, which is far quicker than deleting them.

        Only `Store.hidden` finds them afterwards, for the caller to delete in slices.
        """
        self._writing.hide(seqs, to_millis(self._now))
        self.hidden += seqs

    def mark_forgotten(self, kind: str, record_id: str, moment: datetime) -> None:
        self._writing.mark_forgotten(kind, record_id, to_millis(moment))

    def add_version(self, record: Record, replaced_at: datetime, replaced_by: str) -> None:
        """Store an earlier version that comes from elsewhere, such as an export."""
        value, at = _redacted(record)[1], to_millis(replaced_at)
        self._writing.add_version(record.kind, record.id, value, at, replaced_by)

    def drop_versions(self, record: Record) -> None:
        self._writing.drop_versions(record.kind, record.id)

    def enqueue(self, name: str, key: str = "", *, run_at: datetime | None = None) -> None:
        """Ask for a job. Asking again for the same name and key before it runs adds nothing."""
        self._writing.enqueue(name, key, run_at or self._now)
        self.queued_jobs.add(name)

    def _remove(self, record: Record, located: Located) -> None:
        self._writing.remove(located)
        self.drop_versions(record)


def _by(record: R, author: str | None) -> R:
    return record if record.author == author else record.changed(author=author)


def _author_in(value: str) -> str | None:
    return json.loads(value).get("author") if '"author"' in value else None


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
