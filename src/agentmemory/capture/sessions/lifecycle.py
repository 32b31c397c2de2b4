"""Starting, ending and reopening sessions, and closing idle ones."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from agentmemory.capture.projects.names import capturable
from agentmemory.capture.records import Observation, Session, Summary, summary_id
from agentmemory.common.errors import ConflictError
from agentmemory.common.text import one_line
from agentmemory.core.extension_points import after_forget
from agentmemory.core.jobs import job
from agentmemory.core.workspace import Call
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Record, State


def plausible(call: Call, moment: datetime) -> datetime:
    """The moment, or now if it lies over a day ahead: a client's clock may be wrong."""
    return moment if moment < call.now + timedelta(days=1) else call.now


def new_session(call: Call, session_id: str, project: str | None, at: datetime) -> Session:
    started = plausible(call, at)
    return Session(
        id=session_id,
        project=project,
        started_at=started,
        agent_id=call.agent_id,
        author=call.author,
        # Storing the session again removes its tombstone.
        forgotten_until=call.workspace.store.records.forgotten_at(Session, session_id),
    )


def author_in(call: Call, session: Session) -> str | None:
    """Whose a new observation is. What the administrator adds to a session is its author's."""
    return session.author if call.admin else call.author


def save_session(
    call: Call, session: Session, *, announce: bool = True, redacted: bool = False
) -> Session:
    """Store a session without its earlier versions, since it changes at every turn."""
    with call.write(durable=False) as transaction:
        session = transaction.put(session, minor=not announce, redacted=redacted)
        if announce:
            transaction.drop_versions(session)
    return session


def own_session(call: Call, session_id: str) -> Session | None:
    """The stored session, which must not be that of an agent the caller is isolated from."""
    session = call.records.get(Session, session_id)
    if session is None and call.workspace.store.records.get(Session, session_id):
        raise ConflictError(f"sessionId {session_id!r} belongs to another agent. Choose another.")
    return session


def project_of_session(call: Call, session_id: str | None) -> str | None:
    session = call.records.get(Session, session_id) if session_id else None
    return session.project if session else None


def start_session(
    call: Call,
    session_id: str,
    project: str,
    cwd: str = "",
    source: str | None = None,
    at: datetime | None = None,
    *,
    title: str | None = None,
    model: str | None = None,
) -> Session:
    """Create or reopen a session. A repeat only fills in what was missing."""
    with call.write(durable=False):
        known = own_session(call, session_id)
        session = known or new_session(call, session_id, project, at or call.now)
        session = session.changed(
            status="active",
            ended_at=None,
            updated_at=max(session.last_active, plausible(call, at or call.now)),
            project=session.project or project,
            cwd=session.cwd or cwd,
            source=session.source or source,
            model=model or session.model,
            summary=session.summary or title,
            first_prompt=session.first_prompt or title,
        )
        return session if capturable(call, project, {}) is None else save_session(call, session)


def end_session(call: Call, session_id: str, at: datetime | None = None) -> None:
    """Close a session and ask for its summary. An unknown one has nothing to close."""
    with call.write(durable=False) as transaction:
        if session := call.records.get(Session, session_id):
            ended = max(plausible(call, at or call.now), session.last_active)
            save_session(call, session.changed(status="completed", ended_at=ended))
            transaction.enqueue("summarize_session", session_id)
            for part_id in session.part_ids or ():
                end_session(call, part_id, at)


def recount_session(call: Call, session_id: str) -> None:
    """Bring a session's counts and summary up to date after observations came or went."""
    records = call.workspace.store.records
    with call.write() as transaction:
        if session := records.get(Session, session_id):
            total, archived = (
                records.count(Observation, Query(session_id=session_id, states=states))
                for states in (ALL_STATES, [State.ARCHIVED])
            )
            counted = session.changed(
                observation_count=total,
                archived_count=archived or None,
                captured_count=max(session.captured_count or session.observation_count, total),
            )
            save_session(call, counted)
            transaction.enqueue("summarize_session", session_id)


@after_forget
def _after_forgetting(call: Call, forgotten: Sequence[Record]) -> None:
    observations = [each for each in forgotten if isinstance(each, Observation)]
    for observation in observations:
        if observation.user_prompt:
            _drop_title_quoting(call, observation.session_id, observation.user_prompt)
    shortened = {each.session_id for each in observations}
    for session_id in shortened:
        recount_session(call, session_id)
    # A summary that went with one of its observations is made again from the rest.
    for summary in forgotten:
        if isinstance(summary, Summary) and summary.session_id not in shortened:
            _keep_deleted(call, summary)


def _keep_deleted(call: Call, summary: Summary) -> None:
    session = call.records.get(Session, summary.session_id)
    left = call.records.count(Observation, Query(session_id=summary.session_id, states=ALL_STATES))
    # With fewer left, it went in one slice of a forget that takes observations in another.
    if session and left >= summary.observation_count:
        save_session(call, session.changed(summary_deleted=True))


def _drop_title_quoting(call: Call, session_id: str, prompt: str) -> None:
    """Clear a title that quotes this prompt. Some clients send the first prompt as the title."""
    session = call.records.get(Session, session_id)
    title = session and session.summary
    if session and title and one_line(prompt, 400).startswith(title.rstrip("….")):
        first = None if session.first_prompt == title else session.first_prompt
        with call.write() as transaction:
            save_session(call, session.changed(summary=None, first_prompt=first))
            summary = call.records.get(Summary, summary_id(session_id))
            if summary and not summary.written:
                transaction.delete(summary, tombstone=False)


@job(every=timedelta(minutes=5))
def close_idle_sessions(call: Call, _key: str) -> None:
    """End sessions that have been idle too long: agents crash, and some send no end event."""
    cutoff = call.now - timedelta(minutes=call.settings.session_idle_minutes)
    for listed in call.records.stream(Session, Query(statuses=["active"], before=cutoff)):
        with call.write(durable=False):
            session = call.records.get(Session, listed.id)
            if session and session.last_active <= cutoff:
                end_session(call, session.id, session.last_active)
