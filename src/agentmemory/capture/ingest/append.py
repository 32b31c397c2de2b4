"""Stores an event's observation once, and updates its session."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from agentmemory.agents.json_parts import mapping, string
from agentmemory.capture.ingest.duplicates import DuplicateFinder
from agentmemory.capture.ingest.prepare import ObserveInput, observation_from
from agentmemory.capture.projects.names import capturable, project_for
from agentmemory.capture.records import Observation, Origin, Session
from agentmemory.capture.sessions.commits import link_commits_made
from agentmemory.capture.sessions.lifecycle import new_session, own_session, plausible, save_session
from agentmemory.capture.sessions.parts import part_for, with_parts
from agentmemory.capture.sessions.resent import repeats_forgotten_prompt
from agentmemory.common import events
from agentmemory.common.paths import relative_path
from agentmemory.common.prompts import request_in
from agentmemory.common.text import one_line
from agentmemory.core.extension_points import after_agent_note, after_observation
from agentmemory.core.workspace import Call
from agentmemory.store.query import ALL_STATES, Query

_SUMMARY_EVERY = 200
# By one event, which holds the write lock meanwhile. Later events move the rest.
_MOST_ARCHIVED = 50

Skipped = Literal["deduplicated", "ignored"]


def record_event(call: Call, event: ObserveInput) -> Observation | Skipped:
    """Store an event, unless it was stored before or is not to be captured."""
    with call.write(durable=False):
        session = session_named(call, event.session_id, event.agent_id)
        project = project_of_event(call, event.project, session, event.cwd)
        family = with_parts(call, session) if session else []
        top = next((each.cwd for each in family if each.project in (None, project)), "")
        subfolder = None
        if top and relative_path(event.cwd, top) != event.cwd:
            # Hooks follow the shell into subfolders, but a file keeps one name all session.
            subfolder = relative_path(event.cwd, top)
            event = event.model_copy(update={"cwd": top})
        data = capturable(call, project, event.data)
        observation = None if data is None else observation_from(event, data, call.now)
        if data is None or observation is None or repeats_forgotten_prompt(call, observation):
            return "ignored"
        if is_known(call, observation) or (session and _was_imported(call, session, observation)):
            return "deduplicated"
        session = session_to_join(
            call, session, observation.changed(project=project), event.agent_id
        )
        branch = event.data.get("branch")
        if isinstance(branch, str) and branch and not session.worktree:
            session = session.changed(branch=branch[:200])
        observation = observation.changed(
            project=project, session_id=session.id, subfolder=subfolder
        )
        observation = add_live(call, session, observation, event.agent_id)
        pass_on_note(call, observation, data)
        return observation


def session_named(call: Call, session_id: str, named_agent: str | None) -> Session | None:
    """The stored session. An event that names no agent, as Node's hooks never do, is its agent's.

    One that names an agent is refused if isolation keeps that agent from the session.
    """
    if named_agent:
        return own_session(call, session_id)
    return call.workspace.store.records.get(Session, session_id)


def session_to_join(
    call: Call, stored: Session | None, observation: Observation, named_agent: str | None
) -> Session:
    """The stored session, its part in the observation's project, or a new session."""
    project, at = observation.project or "", observation.timestamp
    if stored:
        return part_for(call, stored, project, at, _owner(call, stored, named_agent))
    return new_session(call, observation.session_id, project, at)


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


def is_known(call: Call, observation: Observation) -> bool:
    """Whether this very event is stored, or was stored and then forgotten."""
    records = call.workspace.store.records
    if observation.event_keys:
        query = Query(tags=[f"event:{observation.event_keys[0]}"], states=ALL_STATES)
        stored = records.count(Observation, query) > 0
    else:
        stored = records.get(Observation, observation.id) is not None
    return stored or records.forgotten_at(Observation, observation.id) is not None


def add_observation(call: Call, session: Session, observation: Observation) -> Session:
    """Store it, and return the session as it now stands, for the caller to save."""
    moment = plausible(call, observation.timestamp)
    count = session.observation_count + 1
    with call.write(durable=False) as transaction:
        transaction.put(observation, redacted=True)
        session = session.changed(
            project=session.project or observation.project,
            cwd=session.cwd or observation.cwd or "",
            source=session.source or observation.source,
            started_at=min(session.started_at, moment),
            updated_at=max(session.last_active, moment),
            observation_count=count,
            captured_count=(session.captured_count or session.observation_count) + 1,
        )
        same_place = (observation.project, observation.agent_id) == (
            session.project,
            session.agent_id,
        )
        if observation.user_prompt and same_place and not session.first_prompt:
            prompt = one_line(request_in(observation.user_prompt), 200)
            session = session.changed(first_prompt=prompt, first_prompt_id=observation.id)
        if observation.title.startswith("Committed "):
            session = link_commits_made(call, session, observation)
        if count - (session.archived_count or 0) > call.settings.max_obs_per_session:
            session = _archive_excess(call, session, observation)
    return session


def add_live(
    call: Call, session: Session, observation: Observation, named_agent: str | None
) -> Observation:
    channel = "user" if observation.user_prompt else "tool" if observation.tool_name else "agent"
    observation = observation.changed(
        agent_id=_owner(call, session, named_agent),
        source=observation.source or session.source,
        origin=Origin(channel=channel, captured_at=call.now),
    )
    with call.write(durable=False) as transaction:
        updated = add_observation(call, session, observation)
        for follow_up in after_observation:
            follow_up(call, observation)
        if updated.observation_count % _SUMMARY_EVERY == 0:
            transaction.enqueue("summarize_session", session.id)
        if call.settings.auto_compress:
            transaction.enqueue("compress_session", session.id)
        news = session.status != "active" or not session.observation_count
        reopened = updated.changed(status="active", ended_at=None, live_until=updated.last_active)
        save_session(call, reopened, announce=news)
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
            transaction.put(observation.changed(archived=True), minor=True)
    return session.changed(archived_count=session.observation_count - (cap + excess - moving))
