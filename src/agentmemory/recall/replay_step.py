"""One step of a session, read the same way whichever agent's tool made it."""

from dataclasses import replace
from typing import Self

from pydantic import Field, model_validator

from agentmemory.capture.records import Observation, Session
from agentmemory.common.errors import NotFoundError
from agentmemory.common.tool_calls.call import ToolCall
from agentmemory.core.inputs import Input, Name, Offset
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.query import SEARCHABLE, Query

_MOST_MARKS = 1000


class StepInput(Input):
    id: Name | None = Field(None, description="An observation's id.")
    session_id: Name | None = Field(None, description="Without `id`: the session.")
    position: Offset = Field(
        0, description="Without `id`: the step, from 0. Past the end gives the last."
    )

    @model_validator(mode="after")
    def _names_a_step(self) -> Self:
        if not (self.id or self.session_id):
            raise ValueError("sessionId is required: add it, or give id")
        return self


@operation("GET /replay/step", effect="read", filters_by_agent=True)
def replay_step(call: Call, request: StepInput) -> Body:
    """Return one observation with its command, output and edits in one form for every agent, its
    position in the session, and the positions of the session's errors."""
    if request.id:
        session_id = call.records.require(Observation, request.id).session_id
    else:
        session_id = call.records.require(Session, request.session_id or "").id
    steps = Query(session_id=session_id, states=SEARCHABLE, order="oldest")
    order = call.records.seqs(Observation, steps)
    chosen = (
        replace(steps, ids=[request.id])
        if request.id
        else replace(steps, seqs=order[request.position :][:1] or order[-1:])
    )
    found = call.records.numbered(Observation, chosen)
    position = next((place for place, seq in enumerate(order) if seq in found), None)
    if position is None:
        raise NotFoundError(f"The session {session_id!r} has no such step. List its observations.")
    step = found[order[position]]
    errors = set(call.records.seqs(Observation, replace(steps, types=["error"], limit=_MOST_MARKS)))
    tool_call = step.call
    return ok(
        observation=step,
        **({"call": _described(tool_call)} if tool_call else {}),
        position=position,
        total=len(order),
        errorPositions=[place for place, seq in enumerate(order) if seq in errors],
    )


def _described(call: ToolCall) -> Body:
    return {
        "command": call.command,
        "output": call.output,
        "exitCode": call.exit_code,
        "patch": call.patch,
        "edits": [{"before": before, "after": after} for before, after in call.replacements],
    }
