"""Copying one tenant whole into another database, of either kind, and proving the copy."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from agentmemory.common.errors import ConflictError, StorageError
from agentmemory.store.backend import Backend, Writing
from agentmemory.store.query import ALL_STATES, Query, Selection
from agentmemory.store.record import KINDS
from agentmemory.store.row import row_of

_BATCH = 500
# What a part is called in reports, and its fields.
Part = tuple[str, tuple[Any, ...]]


@dataclass(slots=True)
class Contents:
    counts: Counter[str] = field(default_factory=Counter)
    # A sum of hashes, since the two databases need not list things in one order.
    checksum: int = 0

    def add(self, part: Part) -> None:
        self.counts[part[0]] += 1
        self.checksum += int.from_bytes(hashlib.sha256(repr(part).encode()).digest())


def contents_of(database: Backend) -> Contents:
    contents = Contents()
    for part in _parts(database):
        contents.add(part)
    return contents


def is_empty(database: Backend) -> bool:
    return not database.reading.last_seq() and not any(database.reading.tombstones())


def copy_tenant(source: Backend, target: Backend) -> Counter[str]:
    """Copy all or nothing, and count what was copied. The source takes no writes meanwhile.

    A target that is already the same is left alone, so an interrupted move can be run again.
    """
    if not is_empty(target):
        if (contents := contents_of(source)) == contents_of(target):
            return contents.counts
        raise ConflictError(f"{target.place} already holds other records.")
    with target.writing(durable=True) as writing:
        if not is_empty(target):
            raise ConflictError(f"A server is writing to {target.place}. Stop it first.")
        sent, before = Contents(), contents_of(target)
        with source.writing(durable=False) as held:
            for part in _parts(source):
                _store(part, target, writing)
                sent.add(part)
            # Notes hold places in the order of storing, so no number may be given out again.
            writing.continue_after(max(held.last_issued(), writing.last_issued()))
            for key, value in source.all_meta().items():
                target.set_meta(key, value)
            for job in source.jobs.queued():
                writing.enqueue(*job)
        expected = Contents(before.counts + sent.counts, before.checksum + sent.checksum)
        if contents_of(target) != expected:
            raise StorageError(f"The copy in {target.place} differed, so it was not kept.")
        if target.shared_log:
            target.shared_log.start_over()
    return sent.counts


def _parts(database: Backend) -> Iterator[Part]:
    reading, models = database.reading, database.vectors.models()
    everything = Query(states=ALL_STATES, order="stored")
    hidden = set(reading.seqs(Selection(list(KINDS), everything, None, hidden=True)))
    seqs = sorted([*reading.seqs(Selection(list(KINDS), everything, None)), *hidden])
    for start in range(0, len(seqs), _BATCH):
        batch = seqs[start : start + _BATCH]
        terms = {line.seq: line.terms for line in reading.keywords(batch)}
        shown = Selection(list(KINDS), Query(seqs=batch, states=ALL_STATES), None)
        both = [shown, shown._replace(hidden=True)] if hidden else [shown]
        for seq, kind, value in sorted(row for each in both for row in reading.values(each)):
            yield "records", (seq, kind, value, terms.get(seq))
        for each in both:
            revised = set(reading.seqs_with_versions(each))
            for seq, kind, record_id in reading.keys(each):
                for version in reading.versions(kind, record_id) if seq in revised else ():
                    yield "earlier versions", (kind, record_id, *version)
                if each.hidden:
                    yield "erasures under way", (seq, reading.forgotten_at(kind, record_id))
        for model in models:
            yield from (
                ("vectors", (model, *v)) for v in database.vectors.read(model, batch).items()
            )
    yield from (("tombstones", tombstone) for tombstone in reading.tombstones())
    number = 0
    while entries := database.audit.after(number, _BATCH):
        for entry in entries:
            write = (entry.time, entry.agent_id, entry.operation, entry.target_ids)
            yield "audit entries", (*write, entry.author)
        number = entries[-1].number


def _store(part: Part, target: Backend, writing: Writing) -> None:
    match part:
        case "records", (seq, kind, value, terms):
            row = row_of(KINDS[kind].model_validate_json(value), value, lambda text: [])
            writing.continue_after(seq - 1)
            writing.insert(row._replace(terms=terms))
        case "earlier versions", version:
            writing.add_version(*version)
        case "erasures under way", (seq, at):
            writing.hide([seq], at)
        case "vectors", (model, seq, vector):
            target.vectors.write(model, {seq: vector})
        case "tombstones", (kind, record_id, at):
            # A hidden record is listed among them, and gets its own when it is erased.
            if (found := writing.locate(kind, record_id)) is None or found.forgotten_at is None:
                writing.mark_forgotten(kind, record_id, at)
        case "audit entries", entry:
            writing.audit(*entry)
