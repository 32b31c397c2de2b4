"""What has to be worked out once all of another tool's records are stored."""

from collections.abc import Container, Iterable
from contextlib import suppress

from pydantic import Field

from agentmemory.common.errors import InvalidInputError
from agentmemory.core.inputs import parse
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory
from agentmemory.store.record import Model, Timestamp
from agentmemory.transfer.foreign.node import Item
from agentmemory.transfer.foreign.port import date_folder_sessions
from agentmemory.work.actions.dependencies import dependants, settle
from agentmemory.work.actions.records import Gate


class Use(Model):
    """A line of Node's access log."""

    memory_id: str
    count: int = Field(ge=0, le=10**9)
    last_at: Timestamp


def uses_by_id(access_log: Iterable[Item]) -> dict[str, Use]:
    uses = {}
    for item in access_log:
        # A broken line costs a memory only some of its freshness.
        with suppress(InvalidInputError):
            use = parse(Use, item.value)
            uses[use.memory_id] = use
    return uses


def with_use(memory: Memory, use: Use | None) -> Memory:
    """Without this, an old memory that is in daily use would arrive faded."""
    return memory.changed(uses=use.count, last_used_at=use.last_at) if use else memory


def settle_imported(call: Call, collections: Container[str]) -> list[str]:
    """Return the ids of the gates that actions now wait at."""
    if "observations" in collections:
        date_folder_sessions(call)
    closed = []
    for gate in call.records.find(Gate) if "gates" in collections else ():
        with call.write():
            # One that someone is working on stays theirs.
            waiting = [each for each in dependants(call, gate.id) if each.status != "active"]
            statuses = [settle(call, each).status for each in waiting]
        if gate.holds and "blocked" in statuses:
            closed.append(gate.id)
    return closed
