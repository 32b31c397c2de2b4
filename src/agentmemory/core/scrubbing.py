"""Clearing the bytes of deleted records from the disk, without holding up other writers."""

import logging
import os
import time
from datetime import datetime, timedelta

from agentmemory.common.errors import AgentMemoryError
from agentmemory.core.extension_points import health_section, remove_copies
from agentmemory.core.health import HealthSection
from agentmemory.core.jobs import Worker, job
from agentmemory.core.workspace import Call
from agentmemory.store.store import Store

log = logging.getLogger(__name__)

# A file of the first size is rewritten before a writer would notice. Up to the second, the
# request that forgot something tries it, giving way to any other writer.
_UNNOTICED_BYTES = 8 * 2**20
_AT_ONCE_BYTES = 64 * 2**20
_ATTEMPTS_AT_ONCE = 3
QUIET = timedelta(seconds=20)
_LONGEST_WAIT_FOR_QUIET = timedelta(days=1)
_KEPT_BY_POSTGRESQL = (
    "PostgreSQL's free space, its log, its standbys and its backups keep the bytes for a time."
)

# Notes in the store. The first three name an erasure: the latest, and how far each is cleared.
_ERASED, _TRACES_CLEARED, _SCRUBBED = "last_erasure", "last_traces_cleared", "last_scrub"
_WAITING_SINCE = "scrub_waiting_since"


def request_scrub(call: Call) -> None:
    """Note that text was deleted, and have a job clear its bytes once for a run of deletions."""
    store = call.workspace.store
    with call.write() as transaction:
        if is_scrubbed(store) or not store.meta(_WAITING_SINCE):
            store.set_meta(_WAITING_SINCE, call.now.isoformat())
        # Also tells the backup that its history now holds forgotten text.
        store.set_meta(_ERASED, os.urandom(8).hex())
        transaction.enqueue(scrub_database.__name__, run_at=call.now + QUIET)


def scrub_if_quick(call: Call) -> None:
    """Clear the bytes now, if the file is small or no server could do it later."""
    store = call.workspace.store
    if store.is_shared or store.in_transaction or store.hidden.waiting(1):
        return
    if store.size() > _AT_ONCE_BYTES and call.workspace.service(Worker).is_running:
        return
    try:
        for attempt in range(_ATTEMPTS_AT_ONCE):
            time.sleep(0.2 * attempt)
            if _scrub(call, may_rewrite=True):
                return
    except AgentMemoryError as error:
        # The records are gone, so the caller's request did not fail; the job tries again.
        log.warning("Could not yet clear forgotten text from the file: %s", error)


def clearing_report(store: Store) -> dict[str, object]:
    """The fields by which a reply says whether deleted text has left the disk."""
    if store.is_shared and store.meta(_ERASED):
        return {"bytesCleared": False, "bytesNote": _KEPT_BY_POSTGRESQL}
    return {"bytesCleared": is_scrubbed(store)}


def is_scrubbed(store: Store) -> bool:
    return store.meta(_ERASED) == store.meta(_SCRUBBED)


def is_quiet(call: Call) -> bool:
    last_write = call.workspace.store.audit.last_write()
    return last_write is None or abs(call.now - last_write) >= QUIET


@job(attempts=100)
def scrub_database(call: Call, key: str) -> timedelta | None:
    """A large file is rewritten at a quiet moment, since any write undoes the attempt."""
    store = call.workspace.store
    if store.hidden.waiting(1):
        return QUIET
    since = store.meta(_WAITING_SINCE)
    overdue = bool(since and call.now - datetime.fromisoformat(since) >= _LONGEST_WAIT_FOR_QUIET)
    return None if _scrub(call, may_rewrite=is_quiet(call), overdue=overdue) else QUIET


def _scrub(call: Call, *, may_rewrite: bool, overdue: bool = False) -> bool:
    store = call.workspace.store
    erasure = store.meta(_ERASED)
    if erasure is None or erasure == store.meta(_SCRUBBED):
        return True
    no_copies = all(remove(call) for remove in remove_copies)
    if store.meta(_TRACES_CLEARED) != erasure:
        if not store.clear_traces():
            return False
        store.set_meta(_TRACES_CLEARED, erasure)
    regardless = overdue or store.size() <= _UNNOTICED_BYTES
    if no_copies and (may_rewrite or regardless) and store.rewrite(give_way=not regardless):
        store.set_meta(_SCRUBBED, erasure)
        return True
    return False


@health_section("forgetting")
def _progress(call: Call) -> HealthSection:
    store = call.workspace.store
    return HealthSection({"erasing": store.hidden.total(), **clearing_report(store)})
