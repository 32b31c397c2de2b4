"""Reads a session's observations for whatever is derived from them."""

from collections.abc import Iterable
from dataclasses import replace

from agentmemory.capture.records import Observation, Session
from agentmemory.core.workspace import Call
from agentmemory.store.query import SEARCHABLE, Query


def history(call: Call, session: Session, *, latest: int | None = None) -> Iterable[Observation]:
    """Oldest first, without work that another project or an isolated agent did under this id."""
    records = call.records
    query = Query(session_id=session.id, project=session.project, states=SEARCHABLE)
    found: Iterable[Observation]
    if latest:
        found = reversed(records.find(Observation, replace(query, limit=latest)))
    else:
        found = records.stream(Observation, replace(query, order="oldest"))
    shared = call.settings.agent_scope != "isolated"
    return (each for each in found if shared or each.agent_id == session.agent_id)


def all_stored(call: Call, observation_ids: Iterable[str]) -> bool:
    """False if any was forgotten since it was read."""
    ids = list(set(observation_ids))
    query = Query(ids=ids, states=SEARCHABLE)
    return call.workspace.store.records.count(Observation, query) == len(ids)
