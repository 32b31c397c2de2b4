"""Listing sessions and their observations."""

from typing import Literal

from pydantic import Field

from agentmemory.capture.records import Observation, Session, Summary, summary_id
from agentmemory.common.clock import to_millis
from agentmemory.core.inputs import Limit, Name, Offset, ProjectInput, StringList
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.paging import PageInput
from agentmemory.core.workspace import Call
from agentmemory.store.query import SEARCHABLE, Query
from agentmemory.store.record import State, Timestamp


class SessionsInput(PageInput):
    limit: Limit = 200
    status: Name | None = Field(None, description="`active` or `completed`.")
    source: Name | None = Field(None, description="Only this coding agent's sessions.")
    since: Timestamp | None = Field(None, description="Only sessions active since this time.")


@operation(
    "GET /sessions",
    "GET /replay/sessions",
    effect="read",
    tools=["memory_sessions", "memory_sessions_list"],
    tool_defaults={"limit": 10},
    filters_by_agent=True,
)
def session_list(call: Call, request: SessionsInput) -> Body:
    """List sessions with their summaries, newest first. Use it to see what was worked on lately,
    or to find a session's id."""
    query = Query(
        project=request.project,
        statuses=[request.status] if request.status else None,
        types=[request.source] if request.source else None,
        min_rank=to_millis(request.since) if request.since else None,
        limit=request.limit,
        offset=request.offset,
    )
    return ok(
        sessions=with_summaries(call, call.records.find(Session, query)),
        total=call.records.count(Session, query),
        limit=request.limit,
        offset=request.offset,
    )


def with_summaries(call: Call, sessions: list[Session]) -> list[Body]:
    """Sessions as clients know them: `summary` is the whole record, once there is one."""
    wanted = Query(ids=[summary_id(session.id) for session in sessions])
    summaries = {each.session_id: each for each in call.records.find(Summary, wanted)}
    shown = []
    for session in sessions:
        fields = session.public()
        if summary := summaries.get(session.id):
            fields["summary"] = summary.public(with_handover=False)
        shown.append(fields)
    return shown


class ObservationsInput(ProjectInput):
    session_id: Name | None = Field(
        None, description="The session. Without one, the latest of every session come first."
    )
    limit: Limit | None = Field(None, description="Defaults to 1000 in a session, else 50.")
    offset: Offset = 0
    type: StringList | None = Field(None, description="Only these types, such as `error`.")
    file: Name | None = Field(None, description="Only those that touched this path.")
    min_importance: float | None = Field(None, description="From 1 to 10.")
    include_archived: bool = Field(False, description="Add those moved aside by the session cap.")
    order: Literal["oldest", "newest"] | None = Field(None, description="Which come first.")
    format: Literal["full", "compact"] = Field(
        "full", description="`compact` leaves out each tool's input and output."
    )


@operation(
    "GET /observations",
    effect="read",
    tools=["memory_observations"],
    tool_defaults={"format": "compact", "limit": 50},
    filters_by_agent=True,
)
def observation_list(call: Call, request: ObservationsInput) -> Body:
    """List what happened in a session, step by step. Use it when a session's summary is not
    detailed enough; `type=error` or `minImportance=6` narrows it to what mattered."""
    query = Query(
        project=request.project,
        session_id=request.session_id,
        types=request.type or None,
        tags=[f"file:{request.file}"] if request.file else None,
        min_rank=request.min_importance,
        states=SEARCHABLE if request.include_archived else [State.CURRENT],
        order=request.order or ("oldest" if request.session_id else "newest"),
        limit=request.limit or (1000 if request.session_id else 50),
        offset=request.offset,
    )
    found = call.records.find(Observation, query)
    return ok(
        observations=found if request.format == "full" else [o.compressed_form() for o in found],
        total=call.records.count(Observation, query),
        limit=query.limit,
        offset=query.offset,
    )
