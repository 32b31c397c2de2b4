"""What happened on each day, in UTC, for the vault's journal."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from agentmemory.capture.records import Session, Summary, summary_id
from agentmemory.common.text import one_line
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.work.actions.records import Action
from agentmemory.work.decisions.records import Decision
from agentmemory.work.investigations.records import Investigation

Day = dict[str, list[str]]


def journal_days(
    call: Call, project: str | None, saved: Sequence[tuple[Memory, str]]
) -> dict[str, Day]:
    """Return each day's list items by heading. `saved` pairs memories with links to their pages."""
    days: defaultdict[str, Day] = defaultdict(lambda: defaultdict(list))

    def add(moment: datetime, heading: str, first: str, details: Sequence[str] = ()) -> None:
        lines = [line for text in details for line in text.splitlines() if line.strip()]
        days[f"{moment:%Y-%m-%d}"][heading].append("\n  ".join([one_line(first, 1000), *lines]))

    everything = Query(project=project, states=ALL_STATES, order="oldest")
    for session in call.records.stream(Session, everything):
        summary = call.records.get(Summary, summary_id(session.id))
        if title := (summary.title if summary else None) or session.first_prompt:
            first = f"{session.started_at:%H:%M} {session.project or 'no project'}: {title}"
            add(session.started_at, "Sessions", first, [summary.narrative] if summary else [])
    for decision in call.records.stream(Decision, everything):
        title = decision.title + (" (since reversed)" if decision.superseded_by else "")
        add(decision.created_at, "Decisions", title, decision.reasons())
    for each in call.records.stream(Investigation, everything):
        add(each.created_at, "Investigations", f"{each.symptom} ({each.status})", each.findings())
    done = Query(project=project, statuses=["done"], order="oldest")
    for action in call.records.stream(Action, done):
        add(action.closed_at or action.updated_at, "Done", action.title, [action.result or ""])
    for memory, link in saved:
        add(memory.created_at, "Memories", link)
    return days
