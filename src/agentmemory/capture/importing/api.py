"""Stores events read from a transcript, once, however often and by whichever way they come."""

from collections import Counter
from datetime import timedelta
from itertools import groupby
from typing import Annotated, Any

from pydantic import Field

from agentmemory.agents.hosts.antigravity import transcripts as antigravity
from agentmemory.capture.ingest.append import add_observation, is_known, pass_on_note
from agentmemory.capture.ingest.duplicates import DuplicateFinder
from agentmemory.capture.ingest.prepare import ObserveInput, observation_from
from agentmemory.capture.projects.names import capturable, project_for
from agentmemory.capture.records import Observation, Origin, Session
from agentmemory.capture.sessions.lifecycle import new_session, own_session, save_session
from agentmemory.capture.sessions.parts import with_parts
from agentmemory.common.errors import InvalidInputError
from agentmemory.core.inputs import MAX_BATCH, ProjectInput, parse
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call

OUTCOMES = ("added", "known", "ignored", "forgotten", "invalid")

# A transcript's line can be stamped a moment after its hook fired.
_LAG = timedelta(seconds=5)


class PastEvent(ObserveInput):
    visited_root: str | None = Field(None, max_length=4096)


class PastEventsInput(ProjectInput):
    events: Annotated[list[dict[str, Any]], Field(max_length=MAX_BATCH)] = Field(
        description="Events in the shape that /observe takes, each with its own timestamp. "
        "`visitedRoot` is the folder of another project whose capture settings also apply."
    )


@operation("POST /replay/import-events", effect="write")
def import_events(call: Call, request: PastEventsInput) -> Body:
    """Store past events, leaving out those that a hook or an earlier import has stored and those
    that were forgotten. The reply counts each outcome."""
    counts: Counter[str] = Counter()
    events = []
    for fields in request.events:
        try:
            events.append(parse(PastEvent, fields))
        except InvalidInputError:
            counts["invalid"] += 1
    changed: dict[str, str | None] = {}
    with call.write():
        for _, of_session in groupby(events, key=lambda event: event.session_id):
            if session := _import_session(call, list(of_session), request.project, counts):
                changed[session.id] = session.project
    return ok(**{outcome: counts[outcome] for outcome in OUTCOMES}, sessions=changed)


def stored_session_id(call: Call, source: str | None, session_id: str) -> str:
    """The id to store a session under. Other servers' imports shortened Antigravity's ids."""
    records = call.workspace.store.records
    if source != antigravity.NAME or records.get(Session, session_id):
        return session_id
    if records.forgotten_at(Session, session_id):
        return session_id
    return f"antigravity_{session_id[:18].replace('-', '_')}"


def _import_session(
    call: Call, events: list[PastEvent], project: str | None, counts: Counter[str]
) -> Session | None:
    """Return the session if anything was added to it."""
    first = events[0]
    session_id = stored_session_id(call, first.source, first.session_id)
    stored = own_session(call, session_id)
    project = (stored and stored.project) or project_for(call, project or first.project, first.cwd)
    session = stored or new_session(call, session_id, project, first.timestamp or call.now)
    if stored is None and first.source == antigravity.NAME:
        session = session.changed(agent_id=call.agent_id or antigravity.NAME)
    family = with_parts(call, session)
    fresh, known_keys, data_of = [], set[str](), {}
    for given in events:
        event = given.model_copy(update={"session_id": session_id})
        data = capturable(call, session.project or "", event.data)
        if data is not None and event.visited_root:
            data = capturable(call, project_for(call, None, event.visited_root), data)
        observation = None if data is None else _observation(call, event, data, session)
        if data is None or observation is None:
            counts["ignored"] += 1
        elif is_known(call, observation) or _read_by_first_release(session, observation):
            counts["known"] += 1
            known_keys.update(observation.event_keys or ())
        else:
            fresh.append(observation)
            data_of[observation.id] = data
    if stored and fresh:
        finder = DuplicateFinder(call, family, imported=False, known_keys=known_keys)
        unseen = finder.unmatched(fresh)
        counts["known"] += len(fresh) - len(unseen)
        fresh = unseen
    before = session.observation_count
    for observation in fresh:
        if any(_may_be_forgotten(each, observation) for each in family):
            counts["forgotten"] += 1
        elif is_known(call, observation):  # Twice in this batch.
            counts["known"] += 1
        else:
            session = add_observation(call, session, observation)
            pass_on_note(call, observation, data_of[observation.id])
    counts["added"] += session.observation_count - before
    if session.observation_count == before:
        return None
    latest = max(observation.timestamp for observation in fresh) + _LAG
    branches = [event.data["branch"] for event in events if event.data.get("branch")]
    session = session.changed(
        transcript_until=max(latest, session.transcript_until or latest),
        branch=str(branches[-1])[:200] if branches and not session.worktree else session.branch,
    )
    if stored is None or stored.status != "active":
        session = session.changed(status="completed", ended_at=session.last_active)
    with call.write() as transaction:
        transaction.enqueue("summarize_session", session_id)
        return save_session(call, session)


def _observation(
    call: Call, event: ObserveInput, data: dict[str, Any], session: Session
) -> Observation | None:
    observation = observation_from(event, data, call.now)
    return observation and observation.changed(
        project=session.project,
        agent_id=session.agent_id,
        event_keys=[event.event_key()],
        origin=Origin(channel="import", captured_at=call.now),
    )


def _read_by_first_release(session: Session, observation: Observation) -> bool:
    """Whether the first release imported this stretch of the session.

    Its events have other ids and shapes, so ours would double them, and revive the forgotten.
    """
    until = session.imported_until
    return until is not None and observation.timestamp <= until - _LAG


def _may_be_forgotten(session: Session, observation: Observation) -> bool:
    """Whether the event falls in a time from which the session lost observations.

    A hook stored it under another id, so its tombstone cannot be looked up.
    """
    if session.forgotten_until and observation.timestamp <= session.forgotten_until:
        return True
    lost_some = (session.captured_count or 0) > session.observation_count
    until = session.live_until
    return lost_some and until is not None and observation.timestamp <= until + _LAG
