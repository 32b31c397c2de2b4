"""A handoff waits, goes into the opening note of its agent's next session, and is then taken."""

from collections.abc import Collection

from agentmemory.common.text import one_line
from agentmemory.core.budget import Item, Section, bullet
from agentmemory.core.extension_points import context_section
from agentmemory.core.inputs import ContextInput
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query
from agentmemory.work.handoffs.working_memory import Taking, WorkingMemory, name_tag

_MOST_TAKINGS = 20


class OpeningInput(ContextInput):
    """The note for a session itself. A preview of it, or a search, takes no handoff."""

    # The coding agent, such as `codex`.
    source: str | None = None
    # False after a compaction, when the session is only told again what it took.
    is_new: bool = True


@context_section(order=4)
def _handed_over(call: Call, request: ContextInput) -> Section:
    due = _due(call, request) if isinstance(request, OpeningInput) else []
    items = []
    for each in due:
        # The id comes first, so that what is cut can be looked up.
        heading = f"For {one_line(each.name, 60)} ({each.updated_at:%Y-%m-%d}) [{each.id}]"
        items.append(Item(each.id, bullet("\n".join([heading, *each.lines().values()]))))
    return Section("Handed over", items, share=0.5, cut=True)


def note_taken(call: Call, request: OpeningInput, told_ids: Collection[str]) -> None:
    """Mark the handoffs that a session's note held. One that did not fit goes on waiting."""
    if not any(each.waiting and each.id in told_ids for each in _due(call, request)):
        return
    taking = Taking(
        session_id=request.session_id or "", agent=call.agent_id or request.source, at=call.now
    )
    with call.write() as transaction:
        for each in _due(call, request):
            # What was saved since the note was made has not been told.
            if each.waiting and each.id in told_ids and each.updated_at <= call.now:
                takings = [*(each.takings or ()), taking][-_MOST_TAKINGS:]
                transaction.put(each.changed(waiting=None, takings=takings))


def _due(call: Call, request: OpeningInput) -> list[WorkingMemory]:
    tags = [name_tag("agent", name) for name in (call.agent_id, request.source) if name]
    named = call.records.find(WorkingMemory, Query(project=request.project or "", tags=tags))
    return [
        each
        for each in named
        if each.entries
        and (
            (each.waiting and request.is_new)
            or any(taking.session_id == request.session_id for taking in each.takings or ())
        )
    ]
