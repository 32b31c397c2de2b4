"""A session as a sequence of frames, and one step of it in the same form for every agent."""

from dataclasses import replace
from typing import Self

from pydantic import Field, model_validator

from agentmemory.capture.records import Observation, Session
from agentmemory.capture.sessions.api import with_summaries
from agentmemory.common import events
from agentmemory.common.clock import to_iso, to_millis
from agentmemory.common.errors import NotFoundError
from agentmemory.common.tool_calls.call import ToolCall
from agentmemory.core.inputs import Input, Limit, Name, Offset, SessionInput
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.query import SEARCHABLE, Query

_KINDS = {
    events.PROMPT: "prompt",
    events.REPLY: "response",
    events.TOOL_USE: "tool_result",
    "pre_tool_use": "tool_call",
    "session_start": "session_start",
    "session_end": "session_end",
}
_LAST_FRAME_MS = 1000


class ReplayInput(SessionInput):
    limit: Limit = Field(5000, description="The most events to return.")
    offset: Offset = 0


@operation("GET /replay/load", effect="read", filters_by_agent=True)
def replay_load(call: Call, request: ReplayInput) -> Body:
    """Return a session with its events in order, archived ones included."""
    session = call.records.require(Session, request.session_id)
    query = Query(
        session_id=session.id,
        states=SEARCHABLE,
        order="oldest",
        limit=request.limit,
        offset=request.offset,
    )
    steps = call.records.find(Observation, query)
    start, end = session.started_at, session.ended_at or session.last_active
    times = [to_millis(step.timestamp) - to_millis(start) for step in steps]
    frames = [
        {
            **_frame(step),
            "offsetMs": times[place],
            "durationMs": times[place + 1] - times[place]
            if place + 1 < len(times)
            else _LAST_FRAME_MS,
        }
        for place, step in enumerate(steps)
    ]
    timeline = {
        "sessionId": session.id,
        "startedAt": to_iso(start),
        "endedAt": to_iso(end),
        "totalDurationMs": to_millis(end) - to_millis(start),
        "eventCount": call.records.count(Observation, query),
        "events": frames,
    }
    return ok(session=with_summaries(call, [session])[0], timeline=timeline)


def _frame(step: Observation) -> Body:
    frame = {
        "id": step.id,
        "sessionId": step.session_id,
        "ts": to_iso(step.timestamp),
        "kind": "tool_error" if step.type == "error" else _KINDS.get(step.hook_type or "", "hook"),
        "label": step.title,
        "body": step.user_prompt or step.assistant_response or step.narrative or None,
        "toolName": step.tool_name,
        "toolInput": step.tool_input,
        "toolOutput": step.tool_output,
    }
    return {name: value for name, value in frame.items() if value is not None}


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
