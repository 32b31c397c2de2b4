"""Stores each session's summary, and keeps it in step with the session."""

from agentmemory.capture.git_work import GitWork, git_work_id
from agentmemory.capture.observations import all_stored
from agentmemory.capture.records import Handover, Session, Summary, summary_id
from agentmemory.capture.summaries.outline import Findings
from agentmemory.capture.summaries.reading import QUICK, quick_findings, whole_findings
from agentmemory.capture.summaries.wording import full_lines, title_of
from agentmemory.common.errors import InvalidInputError
from agentmemory.core.extension_points import after_summary
from agentmemory.core.inputs import SessionInput
from agentmemory.core.jobs import job
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call

# Raise it when a change to the rules should reach the summaries that are already stored.
RULES = 3

_MOST_IN_NARRATIVE = 12


@operation("POST /summarize", effect="write")
def summarize(call: Call, request: SessionInput) -> Body:
    """Summarise a session now: what was asked, what changed, what failed and what is left."""
    session = call.records.require(Session, request.session_id)
    if session.summary_deleted:
        with call.write() as transaction:
            session = call.records.require(Session, session.id).changed(summary_deleted=None)
            transaction.put(session, minor=True)
    summary = refresh_summary(call, session)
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
    """Summarise the session, unless that is done already or the user deleted its summary."""
    stored = call.workspace.store.records.get(Summary, summary_id(session.id))
    if _is_current(stored, session) or session.summary_deleted:
        return stored
    findings = whole_findings(call, session)
    if findings is None:
        return stored
    summary = _compose(session, findings, _written(stored))
    with call.write(durable=False) as transaction:
        if not _may_store(call, summary):
            return None
        summary = transaction.put(summary, minor=stored is not None)
        for follow_up in after_summary:
            follow_up(call, summary)
    return summary


def remake_summary(call: Call, session: Session) -> None:
    """Apply the present rules to a stored summary. Nothing that follows a new one is set off, so
    an upgrade spends nothing on a model, and the words that one wrote are kept."""
    stored = call.records.get(Summary, summary_id(session.id))
    if not (stored and stored.handover):
        return
    if not _covers(stored, session):
        refresh_summary(call, session)
    elif findings := whole_findings(call, session):
        by_model = call.settings.auto_compress and session.live_until
        if by_model:
            findings.handover.outcome = stored.handover.outcome
        summary = _compose(session, findings, stored.written, stored.title if by_model else None)
        with call.write(durable=False) as transaction:
            if _may_store(call, summary):
                transaction.put(summary, minor=True)


def write_summary(call: Call, session: Session, text: str) -> Summary:
    """Store someone's own account. The one it replaces stays in history."""
    with call.write() as transaction:
        transaction.enqueue("summarize_session", session.id)
        findings, is_whole = (
            (None, True) if session.summary_deleted else quick_findings(call, session)
        )
        summary = _compose(session, findings, text)
        return transaction.put(summary if is_whole else summary.changed(observation_count=QUICK))


def current_summary(call: Call, session: Session) -> Summary | None:
    """The best summary at hand, without writing anything: the session may still be running. One
    that does not reach the session's latest work has a lower `observation_count`."""
    stored = call.records.get(Summary, summary_id(session.id))
    if _is_current(stored, session) or session.summary_deleted:
        return stored
    findings, is_whole = quick_findings(call, session)
    if findings is None or (stored and not is_whole):
        return stored
    summary = _compose(session, findings, _written(stored))
    return summary if is_whole else summary.changed(observation_count=QUICK)


def _may_store(call: Call, summary: Summary) -> bool:
    """Whether nothing was forgotten or written while the session was being read."""
    records = call.workspace.store.records
    session = records.get(Session, summary.session_id)
    if session is None or session.summary_deleted:
        return False
    written = _written(records.get(Summary, summary.id))
    # These two lose what is forgotten, and keep what only expired.
    holders = filter(None, [session, records.get(GitWork, git_work_id(session.id))])
    kept = {source for holder in holders for source in holder.entry().sources}
    if written == summary.written and all_stored(call, set(summary.source_ids or ()) - kept):
        return True
    with call.write(durable=False) as transaction:
        transaction.enqueue("summarize_session", session.id)
    return False


def _covers(summary: Summary, session: Session) -> bool:
    return (summary.observation_count, summary.git_reported_at) == (
        session.observation_count,
        session.git_reported_at,
    )


def _is_current(summary: Summary | None, session: Session) -> bool:
    if summary is None or not _covers(summary, session):
        return False
    return summary.rules == RULES or summary.handover is None


def _written(summary: Summary | None) -> str | None:
    """The text that a person or agent wrote, or all of a summary from another server."""
    if summary is None:
        return None
    return summary.written if summary.handover else summary.narrative


def _compose(
    session: Session, findings: Findings | None, written: str | None, title: str | None = None
) -> Summary:
    findings = findings or Findings(Handover(branch=session.branch), [], [], [], [])
    note, sources = findings.handover, findings.source_ids
    if session.first_prompt and not note.asked and not session.summary_deleted:
        note.asked = [session.first_prompt]
        sources = [*sources, *filter(None, [session.first_prompt_id])]
    summary = Summary(
        id=summary_id(session.id),
        session_id=session.id,
        project=session.project,
        agent_id=session.agent_id,
        author=session.author,
        created_at=session.last_active,
        title=title or title_of(note, written, findings.files),
        key_decisions=findings.decisions,
        files_modified=findings.files,
        concepts=findings.concepts,
        observation_count=session.observation_count,
        written=written,
        handover=note,
        source_ids=sources,
        rules=RULES,
        git_reported_at=session.git_reported_at,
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
