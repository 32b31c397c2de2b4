"""Reading stored observations: a session's in order, or a page of any."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from pydantic import Field

from agentmemory.capture.records import Observation, Session
from agentmemory.core.inputs import Limit, Name, Offset, ProjectInput, StringList
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.query import SEARCHABLE, Query
from agentmemory.store.record import State


def session_observations(
    call: Call, session: Session, *, latest: int | None = None
) -> Iterable[Observation]:
    """Oldest first, without work that another project or an isolated agent did under this id."""
    query = session_query(session)
    found: Iterable[Observation]
    if latest:
        newest = replace(query, order="newest", limit=latest)
        found = reversed(call.records.find(Observation, newest))
    else:
        found = call.records.stream(Observation, query)
    return own_observations(call, session, found)


def session_query(session: Session) -> Query:
    """Its summary and each kind of advice read the same observations, one after the other."""
    return Query(
        session_id=session.id,
        project=session.project,
        states=SEARCHABLE,
        order="oldest",
        reread=True,
    )


def own_observations(
    call: Call, session: Session, observations: Iterable[Observation]
) -> Iterable[Observation]:
    shared = call.settings.agent_scope != "isolated"
    return (each for each in observations if shared or each.agent_id == session.agent_id)


def all_stored(call: Call, observation_ids: Iterable[str]) -> bool:
    """False if any was forgotten since it was read."""
    ids = list(set(observation_ids))
    query = Query(ids=ids, states=SEARCHABLE)
    return call.workspace.store.records.count(Observation, query) == len(ids)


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
