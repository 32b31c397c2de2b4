"""The parts of the context that tell of earlier sessions."""

import re
from collections.abc import Iterator
from itertools import islice

from agentmemory.capture.records import Session, Summary
from agentmemory.capture.summaries.api import current_summary
from agentmemory.capture.summaries.wording import brief_lines, full_lines
from agentmemory.common.text import one_line
from agentmemory.core.budget import Item, Section, bullet
from agentmemory.core.extension_points import context_section
from agentmemory.core.inputs import ContextInput
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query

_EARLIER_SESSIONS = 6
# Many sessions start and end with nothing in them.
_LOOKED_AT = 200
_PAGE = 20


@context_section(order=20)
def _last_session(call: Call, request: ContextInput) -> Section:
    items = []
    for session, summary in islice(_summarised(call, request), 1):
        heading = _heading(call, session, summary, request)
        lines = full_lines(summary, most=6)
        text = "\n".join([heading, *map(bullet, lines)])
        brief = "\n".join([heading, *map(bullet, brief_lines(summary))])
        items.append(Item(summary.id, text, brief, gist=summary.narrative))
    return Section("Last session", items, share=0.5, cut=True)


@context_section(order=60)
def _earlier_sessions(call: Call, request: ContextInput) -> Section:
    items = []
    for session, summary in islice(_summarised(call, request), 1, _EARLIER_SESSIONS + 1):
        heading = _heading(call, session, summary, request)
        text = bullet("\n".join([heading, *brief_lines(summary)]))
        items.append(Item(summary.id, text, bullet(heading), gist=summary.narrative))
    older = 0
    if len(items) == _EARLIER_SESSIONS:
        older = call.records.count(Summary, Query(project=request.project)) - len(items) - 1
    return Section("Earlier sessions", items, share=0.25, more=max(older, 0))


def _summarised(call: Call, request: ContextInput) -> Iterator[tuple[Session, Summary]]:
    """Other sessions in which something happened, the most recently active first."""
    for offset in range(0, _LOOKED_AT, _PAGE):
        query = Query(project=request.project, order="highest", limit=_PAGE, offset=offset)
        sessions = call.records.find(Session, query)
        for session in sessions:
            if session.id != request.session_id and (summary := current_summary(call, session)):
                yield session, summary
        if len(sessions) < _PAGE:
            return


def _heading(call: Call, session: Session, summary: Summary, request: ContextInput) -> str:
    branch = summary.handover.branch if summary.handover else None
    about = (
        f"{min(session.last_active, call.now):%Y-%m-%d %H:%M} UTC",
        None if request.project else session.project,
        session.source,
        branch and f"branch {branch}",
        "still open" if session.status == "active" else None,
    )
    title = re.sub(r"^(?:[#*-]+ )+", "", summary.title) or "Session"  # Not a heading of ours.
    return one_line(f"{title} — {', '.join(filter(None, about))}", 300) + f" [{summary.id}]"
