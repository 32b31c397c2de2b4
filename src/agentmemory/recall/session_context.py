"""The parts of the context that tell of earlier sessions."""

from collections.abc import Iterator
from itertools import islice

from agentmemory.capture.handover import brief_lines, full_lines
from agentmemory.capture.records import Session, Summary
from agentmemory.capture.summaries import current_summary
from agentmemory.core.text import one_line
from agentmemory.core.workspace import Call
from agentmemory.recall.budget import Item, Section, bullet
from agentmemory.recall.context import ContextInput, context_section
from agentmemory.store.query import Query

_EARLIER_SESSIONS = 6
_LOOKED_AT = 30


@context_section(order=20)
def _last_session(call: Call, request: ContextInput) -> Section:
    items = []
    for session, summary in islice(_summarised(call, request), 1):
        heading = _heading(session, summary, request)
        text, brief = (
            "\n".join([heading, *map(bullet, lines)])
            for lines in (full_lines(summary, most=6), brief_lines(summary))
        )
        items.append(Item(summary.id, text, brief, gist=summary.narrative))
    return Section("Last session", items, share=0.45, cut=True)


@context_section(order=60)
def _earlier_sessions(call: Call, request: ContextInput) -> Section:
    items = []
    for session, summary in islice(_summarised(call, request), 1, _EARLIER_SESSIONS + 1):
        heading = _heading(session, summary, request)
        text = bullet("\n".join([heading, *brief_lines(summary)]))
        items.append(Item(summary.id, text, bullet(heading), gist=summary.narrative))
    return Section("Earlier sessions", items, share=0.25)


def _summarised(call: Call, request: ContextInput) -> Iterator[tuple[Session, Summary]]:
    """Other sessions in which something happened, the most recently active first."""
    query = Query(project=request.project, order="highest", limit=_LOOKED_AT)
    for session in call.records.find(Session, query):
        if session.id != request.session_id and (summary := current_summary(call, session)):
            yield session, summary


def _heading(session: Session, summary: Summary, request: ContextInput) -> str:
    branch = summary.handover.branch if summary.handover else None
    about = (
        f"{session.last_active:%Y-%m-%d %H:%M} UTC",
        None if request.project else session.project,
        session.source,
        branch and f"branch {branch}",
        "still open" if session.status == "active" else None,
    )
    title = summary.title.lstrip("#-* ") or "Session"
    return one_line(f"{title} ({', '.join(filter(None, about))})", 300) + f" [{summary.id}]"
