"""Logging events and listing them."""

from typing import Literal

from pydantic import AliasChoices, Field

from agentmemory.core.inputs import Name, ProjectInput, StringList, Text
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.paging import PageInput, page
from agentmemory.core.workspace import Call
from agentmemory.knowledge.events.records import Event, event_tag
from agentmemory.knowledge.mentions import entity_tag
from agentmemory.store.query import Query
from agentmemory.store.record import Timestamp, new_id

Importance = Literal["low", "normal", "high"]


class LogInput(ProjectInput):
    text: Text = Field(validation_alias=AliasChoices("text", "event"), description="What happened.")
    tags: StringList = Field([])
    importance: Importance = "normal"
    entity: Name | None = Field(None, description="Whom or what it concerns.")
    task: Name | None = Field(None, description="The task that it was part of.")
    decision: Name | None = Field(None, description="What was decided in it.")
    source: Name | None = Field(None, description="Who said it, or where it was seen.")
    at: Timestamp | None = Field(None, description="When it happened. Default: now.")


@operation("POST /events", effect="write", status=201, tools=["memory_event_log"], tool_list="all")
def event_log(call: Call, request: LogInput) -> Body:
    """Log something that happened, such as a release, an outage or a meeting. Use it for what
    belongs on a timeline; for what stays true, save a memory."""
    event = Event(
        id=new_id("evt", call.now),
        agent_id=call.private_owner,
        created_at=request.at or call.now,
        **request.model_dump(exclude={"agent_id", "at"}),
    )
    with call.write() as transaction:
        return ok(event=transaction.put(event))


class EventsInput(PageInput):
    tag: Name | None = None
    entity: Name | None = Field(None, description="Only events that concern or name it.")
    importance: Importance | None = None
    after: Timestamp | None = Field(None, description="Only events from this time on.")
    before: Timestamp | None = Field(None, description="Only events before this time.")


@operation("GET /events", effect="read", tools=["memory_events"], tool_list="all")
def event_list(call: Call, request: EventsInput) -> Body:
    """List logged events, newest first. Use it to learn what happened in a period, or to
    someone or something."""
    seqs = None
    if request.entity:
        seqs = call.records.seqs(Event, Query(tags=[entity_tag(request.entity)]))
    query = Query(
        seqs=seqs,
        tags=[event_tag(request.tag)] if request.tag else None,
        statuses=[request.importance] if request.importance else None,
        after=request.after,
        before=request.before,
    )
    return page(call, "events", Event, request, query)
