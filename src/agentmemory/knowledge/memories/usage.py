"""Counts a memory's uses, and recommends a tier from them."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from agentmemory.common.errors import StorageError
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory, Tier
from agentmemory.store.record import Record

log = logging.getLogger(__name__)

_BETWEEN_USES = timedelta(days=1)
_FADED = 0.125
_USES_FOR_CORE = 8
_WELL_ALIVE = 0.9


@dataclass(frozen=True, slots=True)
class TierAdvice:
    tier: Tier
    reason: str


def note_use(call: Call, records: Iterable[Record]) -> None:
    """Count a use of each memory, at most once a day, so that most searches write nothing."""
    used = [
        record.id
        for record in records
        if isinstance(record, Memory) and call.now - record.last_touched >= _BETWEEN_USES
    ]
    if not used or call.read_only:
        return
    try:
        with call.write(durable=False) as transaction:
            for memory_id in used:
                # Read again: it may have been changed or forgotten since it was found.
                if (memory := call.records.get(Memory, memory_id)) and memory.is_latest:
                    counted = revived(memory).changed(uses=memory.uses + 1, last_used_at=call.now)
                    transaction.put(counted, minor=memory.faded_at is None)
    except StorageError as error:
        # A full disk must not stop reading. Health reports the failure.
        log.warning("Could not count the use of a memory: %s", error)


def revived(memory: Memory) -> Memory:
    """Back in the recall tier, if it was only disuse that took it out."""
    return memory.changed(tier="recall", faded_at=None) if memory.faded_at else memory


def advise_tier(memory: Memory, now: datetime) -> TierAdvice | None:
    if memory.tier != "recall":
        return None
    freshness, uses = memory.freshness(now), memory.uses + memory.reinforcements
    if freshness < _FADED:
        idle = (now - memory.last_touched).days
        return TierAdvice("archival", f"This {memory.type} has not been used for {idle} days.")
    if uses >= _USES_FOR_CORE and freshness > _WELL_ALIVE and memory.type != "task":
        return TierAdvice("core", f"It was recalled or saved again {uses} times.")
    return None
