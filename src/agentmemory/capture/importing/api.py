"""Stores events read from a transcript, once, however often and by whichever way they come."""

from collections import Counter, OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import groupby
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from agentmemory.agents.hosts.antigravity import transcripts as antigravity
from agentmemory.capture.ingest.append import append_many, is_known, pass_on_note, presence_of
from agentmemory.capture.ingest.duplicates import DuplicateFinder
from agentmemory.capture.ingest.prepare import PastEvent, Prepared, prepare
from agentmemory.capture.projects.names import exclusions_of, project_for
from agentmemory.capture.records import Observation, Origin, Session
from agentmemory.capture.sessions.lifecycle import new_session, own_session, save_session
from agentmemory.capture.sessions.parts import with_parts
from agentmemory.common.errors import InvalidInputError
from agentmemory.core.inputs import MAX_BATCH, ProjectInput, parse
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call, Service, Workspace

OUTCOMES = ("added", "known", "ignored", "forgotten", "invalid")

# A transcript's line can be stamped a moment after its hook fired.
_LAG = timedelta(seconds=5)
# A summary waits this long for the session's other batches, or it would be made after each.
_NEXT_BATCH = timedelta(seconds=5)
_REMEMBERED_SESSIONS = 64

# An event, and what has been prepared of it so far.
Past = tuple[PastEvent, Prepared[PastEvent] | None]


class PastEventsInput(ProjectInput):
    events: Annotated[list[dict[str, Any]], Field(max_length=MAX_BATCH)] = Field(
        description="Events in the shape that /observe takes, each with its own timestamp. "
        "`visitedRoot` is the folder of another project whose capture settings also apply."
    )


@operation("POST /replay/import-events", effect="write")
def import_events(call: Call, request: PastEventsInput) -> Body:
    """Store past events, leaving out those that a hook or an earlier import has stored and those
    that were forgotten. The reply counts each outcome."""
    events: list[Past] = []
    for fields in request.events:
        with suppress(InvalidInputError):
            events.append((parse(PastEvent, fields), None))
    reply = store_past(call, events, request.project, summarize_at=call.now + _NEXT_BATCH)
    return reply | {"invalid": len(request.events) - len(events)}


@dataclass
class _Report:
    counts: Counter[str] = field(default_factory=Counter)
    # The project of each session that gained observations.
    changed: dict[str, str | None] = field(default_factory=dict)
    session_ids: set[str] = field(default_factory=set)
    capture_off: bool = False


def store_past(
    call: Call, events: Sequence[Past], project: str | None, summarize_at: datetime | None = None
) -> Body:
    """Store redacted events in one transaction, having prepared them before it."""
    groups = groupby(events, key=lambda past: past[0].session_id)
    early = [_place(call, list(of_session), project).events for _, of_session in groups]
    report = _Report()
    with call.write(durable=False) as transaction:
        for of_session in early:
            _import_session(call, _place(call, of_session, project), report)
        for session_id in report.changed:
            transaction.enqueue("summarize_session", session_id, run_at=summarize_at)
    return ok(
        **{outcome: report.counts[outcome] for outcome in OUTCOMES},
        sessions=report.changed,
        sessionIds=sorted(report.session_ids),
        captureOff=report.capture_off,
    )


def stored_session_id(call: Call, source: str | None, session_id: str) -> str:
    """The id to store a session under. Other servers' imports shortened Antigravity's ids."""
    records = call.workspace.store.records
    if source != antigravity.NAME or records.get(Session, session_id):
        return session_id
    if records.forgotten_at(Session, session_id):
        return session_id
    return f"antigravity_{session_id[:18].replace('-', '_')}"


class _Placed(NamedTuple):
    """One session's events, as they fit into what is stored."""

    stored: Session | None
    session: Session
    # Those that are not prepared belong to a project whose capture is off.
    events: list[Past]


def _place(call: Call, events: Sequence[Past], project: str | None) -> _Placed:
    first = events[0][0]
    session_id = stored_session_id(call, first.source, first.session_id)
    stored = own_session(call, session_id)
    project = (stored and stored.project) or project_for(call, project or first.project, first.cwd)
    session = stored or new_session(call, session_id, project, first.timestamp or call.now)
    if stored is None and first.source == antigravity.NAME:
        session = session.changed(agent_id=call.agent_id or antigravity.NAME)
    own = exclusions_of(call, session.project or "")
    visited = {
        root: exclusions_of(call, project_for(call, None, root)) if root else own
        for root in {event.visited_root for event, _ in events}
    }
    placed: list[Past] = []
    for event, earlier in events:
        other, prepared = visited[event.visited_root], None
        if own is not None and other is not None:
            same = event.session_id == session_id
            named = event if same else event.model_copy(update={"session_id": session_id})
            exclusions = [own] if other == own else [own, other]
            prepared = prepare(named, exclusions, call.workspace.store.analyze, call.now, earlier)
        placed.append((event, prepared))
    return _Placed(stored, session, placed)


def _import_session(call: Call, placed: _Placed, report: _Report) -> None:
    stored, session, events = placed
    counts, family = report.counts, with_parts(call, session)
    report.session_ids.add(session.id)
    report.capture_off |= any(prepared is None for _, prepared in events)
    origin = Origin(channel="import", captured_at=call.now)
    shared = {"project": session.project, "agent_id": session.agent_id, "origin": origin}
    made = [
        (prepared.observation.changed(event_keys=[prepared.key], **shared), prepared)
        for _, prepared in events
        if prepared and prepared.observation
    ]
    counts["ignored"] += len(events) - len(made)
    taken = presence_of(call, [observation for observation, _ in made])
    fresh, known_keys, prepared_of = [], set[str](), dict[str, Prepared[PastEvent]]()
    for observation, prepared in made:
        if is_known(taken, observation) or _read_by_first_release(session, observation):
            known_keys.add(prepared.key)
        else:
            fresh.append(observation)
            prepared_of.setdefault(observation.id, prepared)
    memory = call.workspace.service(_OnlyImported)
    only_imported = stored is None or memory.holds(stored)
    if fresh and not only_imported:
        finder = DuplicateFinder(call, family, imported=False, known_keys=known_keys)
        fresh, only_imported = finder.unmatched(fresh), finder.all_imported
    counts["known"] += len(made) - len(fresh)
    new = []
    for observation in fresh:
        key = prepared_of[observation.id].key
        if any(_may_be_forgotten(each, observation) for each in family):
            counts["forgotten"] += 1
        elif key in known_keys or observation.id in taken.stored:  # As when twice in this batch.
            counts["known"] += 1
        else:
            known_keys.add(key)
            new.append(observation)
    if not new:
        return
    session = append_many(call, session, [(each, prepared_of[each.id].terms) for each in new])
    for observation in new:
        pass_on_note(call, observation, prepared_of[observation.id].data)
    session = _concluded(call, placed, session, max(each.timestamp for each in fresh) + _LAG)
    counts["added"] += len(new)
    report.changed[session.id] = session.project
    if only_imported:
        memory.note(session)


def _concluded(call: Call, placed: _Placed, session: Session, latest: datetime) -> Session:
    branches = [event.data["branch"] for event, _ in placed.events if event.data.get("branch")]
    session = session.changed(
        transcript_until=max(latest, session.transcript_until or latest),
        branch=str(branches[-1])[:200] if branches and not session.worktree else session.branch,
    )
    if placed.stored is None or placed.stored.status != "active":
        session = session.changed(status="completed", ended_at=session.last_active)
    return save_session(call, session)


class _OnlyImported(Service):
    """Sessions that hold no hook's event, so that each batch need not read them through for one.

    A note holds only while the stored session equals it, whoever else writes. The write lock
    guards the table.
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._as_saved: OrderedDict[str, int] = OrderedDict()

    def holds(self, session: Session) -> bool:
        return self._as_saved.get(session.id) == hash(session.model_dump_json())

    def note(self, session: Session) -> None:
        if not session.part_ids:  # A part changes without its session.
            self._as_saved[session.id] = hash(session.model_dump_json())
        if len(self._as_saved) > _REMEMBERED_SESSIONS:
            self._as_saved.popitem(last=False)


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
