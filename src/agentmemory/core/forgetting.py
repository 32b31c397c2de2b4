"""Removing records for good, with everything that was derived from them."""

import logging
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import timedelta

from agentmemory.common.errors import AgentMemoryError, BusyError
from agentmemory.core.extension_points import after_forget
from agentmemory.core.jobs import job
from agentmemory.core.workspace import Call
from agentmemory.store.query import ALL_STATES, Query, source_tag
from agentmemory.store.record import Record
from agentmemory.store.store import Store

log = logging.getLogger(__name__)

_SCRUB_AT_ONCE_BYTES = 64 * 2**20
_SCRUB_DELAY = timedelta(seconds=20)


@dataclass(slots=True)
class Erasure:
    named: list[Record]
    # Derived records that go with them.
    derived: list[Record] = field(default_factory=list)
    # Derived records that stay, as they will be without the forgotten sources.
    trimmed: list[Record] = field(default_factory=list)


def plan_erasure(call: Call, named: Iterable[Record], spared: Collection[str] = ()) -> Erasure:
    """Work out what forgetting these records takes with it. Changes nothing."""
    gone = {(record.kind, record.id): record for record in named}
    erasure = Erasure(list(gone.values()))
    trimmed: dict[tuple[str, str], Record] = {}
    wave = erasure.named
    while wave:
        ids = frozenset(record.id for record in wave)
        dependants = Query(tags=list(map(source_tag, ids)), states=ALL_STATES)
        wave = []
        # Every agent's derived records count: the text must go wherever it was copied.
        for record in call.workspace.store.records.stream(Record, dependants):
            key = (record.kind, record.id)
            if key in gone or record.id in spared:
                continue
            if rest := trimmed.pop(key, record).without_sources(ids):
                trimmed[key] = rest
            else:
                gone[key] = record
                wave.append(record)
        erasure.derived += wave
    erasure.trimmed = list(trimmed.values())
    return erasure


def erase(call: Call, named: Iterable[Record]) -> Erasure:
    """Delete records with their versions and derivatives, and clear their bytes from the file.

    Clearing rewrites the file while writers wait. For a large file, or inside another
    transaction, a job does it a little later, once for a run of forgets.
    """
    store = call.workspace.store
    with call.write() as transaction:
        erasure = plan_erasure(call, named)
        if not erasure.named:
            return erasure
        for record in (*erasure.named, *erasure.derived):
            transaction.delete(record)
        gone = [*erasure.named, *erasure.derived]
        gone_ids = frozenset(each.id for each in gone)
        for record in erasure.trimmed:
            _trim(call, record, gone_ids)
        for clear in after_forget:
            clear(replace(call, records=store.records), gone)
        request_scrub(call)
    scrub_if_quick(call)
    return erasure


def _trim(call: Call, record: Record, forgotten: frozenset[str]) -> None:
    """An earlier version stays if it can say which of its parts came from those sources."""
    with call.write() as transaction:
        versions = call.workspace.store.records.versions(record)
        transaction.put(record)
        transaction.drop_versions(record)
        for version in versions:
            if rest := version.record.without_sources(forgotten):
                transaction.add_version(rest, version.replaced_at, version.replaced_by)


def request_scrub(call: Call) -> None:
    with call.write() as transaction:
        # Also tells the backup that its history now holds forgotten text.
        call.workspace.store.set_meta("last_erasure", os.urandom(8).hex())
        transaction.enqueue(scrub_database.__name__, run_at=call.now + _SCRUB_DELAY)


def scrub_if_quick(call: Call) -> None:
    store = call.workspace.store
    if not store.in_transaction and store.size() <= _SCRUB_AT_ONCE_BYTES:
        try:
            scrub_database(call, "")
        except AgentMemoryError as error:
            # The records are gone, so the caller's request did not fail; the job tries again.
            log.warning("Could not yet clear forgotten text from the file: %s", error)


def is_scrubbed(store: Store) -> bool:
    return store.meta("last_erasure") == store.meta("last_scrub")


@job(attempts=100)
def scrub_database(call: Call, key: str) -> None:
    store = call.workspace.store
    erasure = store.meta("last_erasure")
    if erasure and not is_scrubbed(store):
        if not store.scrub():
            raise BusyError("Forgotten text is still in the write-ahead log, which a reader holds.")
        store.set_meta("last_scrub", erasure)
