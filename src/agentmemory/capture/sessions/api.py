"""Listing and ending sessions."""

from dataclasses import replace

from pydantic import Field

from agentmemory.capture.records import Session, Summary, author_tag, summary_id
from agentmemory.capture.sessions.lifecycle import end_session
from agentmemory.capture.sessions.resent import drop_resent_prompts
from agentmemory.common.clock import to_millis
from agentmemory.core.inputs import Limit, Name, SessionInput
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.paging import PageInput
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query
from agentmemory.store.record import Timestamp


class SessionsInput(PageInput):
    limit: Limit = 200
    status: Name | None = Field(None, description="`active` or `completed`.")
    source: Name | None = Field(None, description="Only this coding agent's sessions.")
    author: Name | None = Field(None, description="Only this person's sessions.")
    since: Timestamp | None = Field(None, description="Only sessions active since this time.")

    def sessions(self) -> Query:
        return Query(
            project=self.project,
            statuses=[self.status] if self.status else None,
            types=[self.source] if self.source else None,
            tags=[author_tag(self.author)] if self.author else None,
            min_rank=to_millis(self.since) if self.since else None,
        )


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
    query = replace(request.sessions(), limit=request.limit, offset=request.offset)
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


@operation("POST /session/end", effect="write")
def session_end(call: Call, request: SessionInput) -> Body:
    """End a session and summarise it. It may be sent after every turn: new work reopens it."""
    drop_resent_prompts(call, request.session_id)
    end_session(call, request.session_id)
    return ok()
