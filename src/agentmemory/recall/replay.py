"""A session as a sequence of frames to step through."""

from pydantic import Field

from agentmemory.capture.records import Observation, Session
from agentmemory.capture.sessions.api import with_summaries
from agentmemory.capture.sessions.lifecycle import SessionInput
from agentmemory.common import events
from agentmemory.common.clock import to_iso, to_millis
from agentmemory.core.inputs import Limit, Offset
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
