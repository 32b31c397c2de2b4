"""Opening and closing the gates that actions wait at."""

from typing import Literal

from pydantic import Field

from agentmemory.core.inputs import Input, Name, Text
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.work.actions.dependencies import settle_dependants
from agentmemory.work.actions.records import Gate


def save_gate(call: Call, gate: Gate) -> tuple[Gate, list[str]]:
    """Store a gate, and block or free the actions behind it. Also return the ids of the freed."""
    with call.write() as transaction:
        gate = transaction.put(gate.changed(updated_at=call.now))
        freed = settle_dependants(call, gate.id)
        return gate, [] if gate.holds else freed


class ResolveInput(Input):
    gate_id: Name = Field(description="The gate, as listed among an action's blockers.")
    status: Literal["passed", "failed", "cancelled"] = Field(
        "passed", description="`failed` keeps its actions blocked."
    )
    result: Text | None = Field(None, description="What came of it.")


@operation("POST /gates/resolve", effect="write")
def gate_resolve(call: Call, request: ResolveInput) -> Body:
    """Say how a gate, such as an approval or a CI run, turned out. One that passed or was
    cancelled frees the actions that waited only for it. A failed one can still pass later."""
    with call.write():
        gate = call.records.require(Gate, request.gate_id).changed(
            status=request.status,
            result=request.result,
            resolved_at=call.now,
            resolved_by=call.author or call.agent_id,
        )
        gate, unblocked = save_gate(call, gate)
        return ok(gate=gate, unblocked=unblocked)
