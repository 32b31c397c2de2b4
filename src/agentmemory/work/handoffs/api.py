"""One block of text that briefs a subagent or another tool.

A handoff is the project's context with three sections in front: the task, the agent's working
memory and the channel's context. They are empty in any other context.
"""

from pydantic import Field

from agentmemory.capture.sessions.lifecycle import project_of_session
from agentmemory.common.text import one_line
from agentmemory.core.budget import Item, Section, bullet
from agentmemory.core.context import assemble_context
from agentmemory.core.extension_points import context_section
from agentmemory.core.inputs import ContextInput, Name
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query
from agentmemory.work.actions.api import action_get
from agentmemory.work.actions.dependencies import blockers
from agentmemory.work.actions.frontier import action_item
from agentmemory.work.actions.leases import lease_acquire, lease_release, lease_renew
from agentmemory.work.actions.records import Action
from agentmemory.work.handoffs.working_memory import (
    Scope,
    WhoseInput,
    named_memories,
    working_memory_list,
    working_memory_save,
)
from agentmemory.work.verb_tool import verb_tool

_LATEST_NOTES = 8


class HandoffInput(WhoseInput, ContextInput):
    action_id: Name | None = Field(None, description="The action to hand over, or to claim.")


@operation("POST /handoff", "GET /handoff", effect="read")
def handoff(call: Call, request: HandoffInput) -> Body:
    """Get one block of text for a subagent or another tool, within a token budget: the action with
    its notes, an agent's working memory, a channel's context, then the project's own context."""
    if request.action_id:
        action = call.records.require(Action, request.action_id)
        # The action's own project, not the default of whoever hands it over.
        request.project = action.project or request.project
    request.project = request.project or project_of_session(call, request.session_id)
    reply = assemble_context(call, request)
    return ok(handoff=reply.pop("context"), **reply)


verb_tool(
    "memory_handoff",
    "Pass work between agents. Use `brief` for one block of text to give a subagent, `save` "
    "and `load` for an agent's working memory or a channel's context, `claim` before you start an "
    "action that another agent might take, and `history` to read an action's notes.",
    {
        "brief": handoff,
        "save": working_memory_save,
        "load": working_memory_list,
        "claim": lease_acquire,
        "renew": lease_renew,
        "release": lease_release,
        "history": action_get,
    },
)


@context_section(order=1)
def _task(call: Call, request: ContextInput) -> Section:
    if not (isinstance(request, HandoffInput) and request.action_id):
        return Section("The task", [])
    action = call.records.require(Action, request.action_id)
    headline = action_item(action.changed(notes=None, description=""), call.now).text
    notes = action.notes or []
    details = [
        action.description,
        *(
            f"Waits for: {one_line(each.title, 120)} [{each.id}]"
            for each in blockers(call, action.id)
        ),
        *([f"Result: {action.result}"] if action.result else []),
        # Newest first, so that a cut takes the oldest.
        *(
            f"Note of {note.created_at:%Y-%m-%d %H:%M} by {note.author or 'the user'}: {note.text}"
            for note in reversed(notes[-_LATEST_NOTES:])
        ),
    ]
    text = bullet("\n".join([headline.removeprefix("- "), *details]))
    more = max(len(notes) - _LATEST_NOTES, 0)
    return Section("The task", [Item(action.id, text)], share=0.4, cut=True, more=more)


@context_section(order=2)
def _agent_memory(call: Call, request: ContextInput) -> Section:
    agent = (request.agent or call.agent_id) if isinstance(request, HandoffInput) else None
    return _entries(call, "Working memory of", "agent", agent, request.project)


@context_section(order=3)
def _channel_context(call: Call, request: ContextInput) -> Section:
    channel = request.channel if isinstance(request, HandoffInput) else None
    return _entries(call, "Context of channel", "channel", channel, request.project)


def _entries(
    call: Call, heading: str, scope: Scope, name: str | None, project: str | None
) -> Section:
    if name is None:
        return Section(heading, [])
    memories = named_memories(call, scope, name, Query(project=project))
    if project is None:
        # No project's value may stand in for the one that is meant for all.
        memories = [each for each in memories if each.project is None] or memories
    items: dict[str, Item] = {}
    # A project's entry shadows a global one of the same name.
    for memory in sorted(memories, key=lambda each: each.project is not None):
        place = f" (in {memory.project})" if memory.project and not project else ""
        for key, line in memory.lines().items():
            items[key + place] = Item(f"{memory.id}#{key}", bullet(line + place))
    title = f"{heading} {one_line(name, 60)}"
    if memories:
        title += f" ({memories[-1].updated_at:%Y-%m-%d})"
    return Section(title, list(items.values()), share=0.25, cut=True)
