"""Stores an event's observation once, and updates its session."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, Literal, NamedTuple

from agentmemory.agents.json_parts import mapping, string
from agentmemory.capture.ingest.duplicates import DuplicateFinder
from agentmemory.capture.ingest.prepare import ObserveInput, Prepared, prepare
from agentmemory.capture.projects.names import exclusions_of, project_for
from agentmemory.capture.records import Observation, Origin, Session
from agentmemory.capture.sessions.commits import link_commits_made
from agentmemory.capture.sessions.lifecycle import (
    author_in,
    new_session,
    own_session,
    plausible,
    save_session,
)
from agentmemory.capture.sessions.parts import own_parts, part_for
from agentmemory.capture.sessions.resent import repeats_forgotten_prompt
from agentmemory.common import events
from agentmemory.common.paths import relative_path
from agentmemory.common.prompts import request_in
from agentmemory.common.text import one_line
from agentmemory.core.extension_points import after_agent_note, after_observation
from agentmemory.core.workspace import Call, Service, Workspace
from agentmemory.store.query import Query
from agentmemory.store.results import Presence

_SUMMARY_EVERY = 200
# By one event, which holds the write lock meanwhile. Later events move the rest.
_MOST_ARCHIVED = 50
_REMEMBERED_SESSIONS = 1000

Skipped = Literal["deduplicated", "ignored"]


class _Place(NamedTuple):
    project: str
    # The folder that the session began in, if it has begun.
    top: str


class _LastPlaces(Service):
    """Where each session's next event is likely to belong. Only a guess, checked under the lock."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.by_session: OrderedDict[str, _Place] = OrderedDict()

    def note(self, session_id: str, place: _Place) -> None:
        self.by_session[session_id] = place
        if len(self.by_session) > _REMEMBERED_SESSIONS:
            self.by_session.popitem(last=False)


def record_event(call: Call, event: ObserveInput) -> Observation | Skipped:
    """Store an event, unless it was stored before or is not to be captured."""
    places = call.workspace.service(_LastPlaces)
    likely = places.by_session.get(event.session_id) or _place_of(
        call, event, session_named(call, event.session_id, event.agent_id)
    )
    prepared = _prepare_for(call, event, likely)
    with call.write(durable=False):
        session = session_named(call, event.session_id, event.agent_id)
        place = _place_of(call, event, session)
        places.note(event.session_id, place._replace(top=place.top or event.cwd))
        prepared = _prepare_for(call, event, place, prepared)
        observation = prepared.observation if prepared else None
        if not (prepared and observation) or repeats_forgotten_prompt(call, observation):
            return "ignored"
        taken = presence_of(call, [observation])
        if is_known(taken, observation) or observation.id in taken.stored:
            return "deduplicated"
        if session and _was_imported(call, session, observation):
            return "deduplicated"
        session = session_to_join(
            call, session, event.session_id, place.project, observation.timestamp, event.agent_id
        )
        branch = event.data.get("branch")
        if isinstance(branch, str) and branch and not session.worktree:
            session = session.changed(branch=branch[:200])
        observation = observation.changed(project=place.project, subfolder=_subfolder(event, place))
        observation = add_live(call, session, observation, prepared.terms, event.agent_id)
        pass_on_note(call, observation, prepared.data)
        return observation


def _place_of(call: Call, event: ObserveInput, session: Session | None) -> _Place:
    project = project_of_event(call, event.project, session, event.cwd)
    family = own_parts(call, session) if session else []
    return _Place(project, next((s.cwd for s in family if s.project in (None, project)), ""))


def _subfolder(event: ObserveInput, place: _Place) -> str | None:
    inside = relative_path(event.cwd, place.top) if place.top else event.cwd
    return None if inside == event.cwd else inside


def _prepare_for(
    call: Call, event: ObserveInput, place: _Place, earlier: Prepared[ObserveInput] | None = None
) -> Prepared[ObserveInput] | None:
    """None when capture is off."""
    if (patterns := exclusions_of(call, place.project)) is None:
        return None
    if _subfolder(event, place) is not None:
        # Hooks follow the shell into subfolders, but a file keeps one name all session.
        event = event.model_copy(update={"cwd": place.top})
    return prepare(event, [patterns], call.workspace.store.analyze, call.now, earlier)


def session_named(call: Call, session_id: str, named_agent: str | None) -> Session | None:
    """The stored session. An event that names no agent, as Node's hooks never do, is its agent's.

    One that names an agent is refused if isolation keeps that agent from the session.
    """
    if named_agent:
        return own_session(call, session_id)
    return call.workspace.store.records.get(Session, session_id)


def session_to_join(
    call: Call,
    stored: Session | None,
    session_id: str,
    project: str,
    at: datetime,
    named_agent: str | None,
) -> Session:
    """The stored session, its part in this project, or a new session."""
    if stored:
        return part_for(call, stored, project, at, _owner(call, stored, named_agent))
    return new_session(call, session_id, project, at)


def _owner(call: Call, session: Session, named_agent: str | None) -> str | None:
    return call.agent_id if named_agent else session.agent_id or call.agent_id


def pass_on_note(call: Call, observation: Observation, data: Mapping[str, Any]) -> None:
    """Tell the features above of a note file that the stored call wrote, if it wrote one."""
    note = mapping(data.get(events.AGENT_NOTE))
    if (source := string(note.get("source"))) and isinstance(text := note.get("text"), str):
        for listener in after_agent_note:
            listener(call, observation, source, events.without_injected(text))


def project_of_event(call: Call, named: str | None, session: Session | None, cwd: str) -> str:
    return named or (session.project if session else None) or project_for(call, None, cwd)


def presence_of(call: Call, observations: Sequence[Observation]) -> Presence:
    ids = [each.id for each in observations]
    tags = [f"event:{each.event_keys[0]}" for each in observations if each.event_keys]
    return call.workspace.store.records.presence(Observation, ids, tags)


def is_known(taken: Presence, observation: Observation) -> bool:
    """Whether this very event is stored, or was stored and then forgotten."""
    keys = observation.event_keys
    stored = f"event:{keys[0]}" in taken.tags if keys else observation.id in taken.stored
    return stored or observation.id in taken.forgotten


def append_many(
    call: Call, session: Session, new: Sequence[tuple[Observation, str | None]]
) -> Session:
    """Store observations whose ids are free, each with its terms.

    Returns the session as it now stands, for the caller to save.
    """
    cap, stored = call.settings.max_obs_per_session, 0
    with call.write(durable=False) as transaction:
        for number, (observation, _) in enumerate(new, 1):
            session = _counting(call, session, observation)
            has_commits = observation.title.startswith("Committed ")
            is_over = session.observation_count - (session.archived_count or 0) > cap
            if has_commits or is_over or number == len(new):
                transaction.append(new[stored:number], author_in(call, session))
                stored = number
            if has_commits:
                session = link_commits_made(call, session, observation)
            if is_over:
                session = _archive_excess(call, session, observation)
    return session


def _counting(call: Call, session: Session, observation: Observation) -> Session:
    moment = plausible(call, observation.timestamp)
    session = session.changed(
        project=session.project or observation.project,
        cwd=session.cwd or observation.cwd or "",
        source=session.source or observation.source,
        started_at=min(session.started_at, moment),
        updated_at=max(session.last_active, moment),
        observation_count=session.observation_count + 1,
        captured_count=(session.captured_count or session.observation_count) + 1,
    )
    same_place = (observation.project, observation.agent_id) == (session.project, session.agent_id)
    if observation.user_prompt and same_place and not session.first_prompt:
        prompt = one_line(request_in(observation.user_prompt), 200)
        session = session.changed(first_prompt=prompt, first_prompt_id=observation.id)
    return session


def add_live(
    call: Call,
    session: Session,
    observation: Observation,
    terms: str | None,
    named_agent: str | None,
) -> Observation:
    channel = "user" if observation.user_prompt else "tool" if observation.tool_name else "agent"
    observation = observation.changed(
        session_id=session.id,
        agent_id=_owner(call, session, named_agent),
        author=author_in(call, session),
        source=observation.source or session.source,
        origin=Origin(channel=channel, captured_at=call.now),
    )
    with call.write(durable=False) as transaction:
        updated = append_many(call, session, [(observation, terms)])
        for follow_up in after_observation:
            follow_up(call, observation)
        if updated.observation_count % _SUMMARY_EVERY == 0:
            transaction.enqueue("summarize_session", session.id)
        if call.settings.auto_compress:
            transaction.enqueue("compress_session", session.id)
        news = session.status != "active" or not session.observation_count
        reopened = updated.changed(status="active", ended_at=None, live_until=updated.last_active)
        # Only a prompt gives it text that was not redacted in this form.
        save_session(call, reopened, announce=news, redacted=not observation.user_prompt)
    return observation


def _was_imported(call: Call, session: Session, observation: Observation) -> bool:
    """Whether an import stored this event first, as it may while the hook's copy is spooled."""
    until = session.transcript_until or session.imported_until
    if until is None or observation.timestamp > until:
        return False
    return DuplicateFinder(call, [session], imported=True).claim_nearby(observation)


def _archive_excess(call: Call, session: Session, newest: Observation) -> Session:
    """Move the oldest of the least important aside, a few extra so that this is seldom needed."""
    records, cap = call.workspace.store.records, call.settings.max_obs_per_session
    query = Query(session_id=session.id, order="lowest")
    excess = records.count(Observation, query) - cap
    moving = min(excess + cap // 20, _MOST_ARCHIVED) if excess > 0 else 0
    lowest = records.find(Observation, replace(query, limit=moving + 1))
    with call.write(durable=False) as transaction:
        for observation in [each for each in lowest if each.id != newest.id][:moving]:
            transaction.put(observation.changed(archived=True), minor=True, redacted=True)
    return session.changed(archived_count=session.observation_count - (cap + excess - moving))
