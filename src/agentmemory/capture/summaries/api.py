"""Stores each session's summary, and keeps it in step with the session."""

from agentmemory.capture.observations import all_stored, session_observations
from agentmemory.capture.records import Session, Summary, summary_id
from agentmemory.capture.summaries.outline import Outline
from agentmemory.capture.summaries.wording import full_lines, title_of
from agentmemory.common.errors import InvalidInputError
from agentmemory.core.extension_points import after_summary
from agentmemory.core.inputs import SessionInput
from agentmemory.core.jobs import job
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call

# A request may summarise this many observations in passing; a longer session waits for its job.
_QUICK = 200
_MOST_IN_NARRATIVE = 12


@operation("POST /summarize", effect="write")
def summarize(call: Call, request: SessionInput) -> Body:
    """Summarise a session now: what was asked, what changed, what failed and what is left."""
    summary = refresh_summary(call, call.records.require(Session, request.session_id))
    if summary is None:
        raise InvalidInputError(
            f"sessionId {request.session_id!r} has no observations to summarise. Record some first."
        )
    return ok(summary=summary.public(), qualityScore=_completeness(summary))


@job()
def summarize_session(call: Call, session_id: str) -> None:
    if session := call.records.get(Session, session_id):
        refresh_summary(call, session)


def refresh_summary(call: Call, session: Session) -> Summary | None:
    """Summarise the session unless that is done already, and learn the fixes in it."""
    records = call.workspace.store.records
    stored = records.get(Summary, summary_id(session.id))
    if _is_current(stored, session):
        return stored
    outline = Outline(session_observations(call, session))
    if not outline.count:
        return stored
    with call.write(durable=False) as transaction:
        # What was forgotten while the session was being read must not come back in its summary.
        if records.get(Session, session.id) is None:
            return None
        if not all_stored(call, outline.source_ids):
            transaction.enqueue("summarize_session", session.id)
            return None
        stored = records.get(Summary, summary_id(session.id))
        summary = _compose(session, outline, _written(stored))
        summary = transaction.put(summary, minor=stored is not None)
        for follow_up in after_summary:
            follow_up(call, summary)
    return summary


def write_summary(call: Call, session: Session, text: str) -> Summary:
    """Store someone's own account. The one it replaces stays in history."""
    with call.write() as transaction:
        transaction.enqueue("summarize_session", session.id)
        return transaction.put(_quick_summary(call, session, text))


def current_summary(call: Call, session: Session) -> Summary | None:
    """The best summary at hand, without writing anything: the session may still be running."""
    stored = call.records.get(Summary, summary_id(session.id))
    if _is_current(stored, session) or (stored and session.observation_count > _QUICK):
        return stored
    summary = _quick_summary(call, session, _written(stored))
    return summary if summary.source_ids or summary.written else None


def _quick_summary(call: Call, session: Session, written: str | None) -> Summary:
    summary = _compose(
        session, Outline(session_observations(call, session, latest=_QUICK)), written
    )
    return summary.changed(observation_count=min(session.observation_count, _QUICK))


def _is_current(summary: Summary | None, session: Session) -> bool:
    return summary is not None and summary.observation_count == session.observation_count


def _written(summary: Summary | None) -> str | None:
    """The text that a person or agent wrote, or all of a summary from another server."""
    if summary is None:
        return None
    return summary.written if summary.handover else summary.narrative


def _compose(session: Session, outline: Outline, written: str | None) -> Summary:
    note = outline.handover()
    note.branch = note.branch or session.branch
    if session.first_prompt and not note.asked:
        note.asked = [session.first_prompt]
    files = [path for path, _ in outline.files.most_common(100)]
    summary = Summary(
        id=summary_id(session.id),
        session_id=session.id,
        project=session.project,
        agent_id=session.agent_id,
        created_at=session.last_active,
        title=title_of(note, written, files),
        key_decisions=outline.decisions[-20:],
        files_modified=files,
        concepts=[concept for concept, _ in outline.concepts.most_common(12)],
        observation_count=session.observation_count,
        written=written,
        handover=note,
        source_ids=list(
            dict.fromkeys(filter(None, [*outline.source_ids, session.first_prompt_id]))
        ),
    )
    narrative = "\n".join(full_lines(summary, most=_MOST_IN_NARRATIVE))
    return summary.changed(narrative=narrative or summary.title)


def _completeness(summary: Summary) -> int:
    """Out of 100: how many of the four things a successor asks about the summary can answer."""
    note = summary.handover
    if note is None:
        return 100
    answers = (
        note.asked,
        note.outcome or summary.written,
        summary.files_modified or note.commits,
        note.last_check or note.problems,
    )
    return 25 * sum(map(bool, answers))
