"""Memories as they are listed and put in context, with what bears on trusting them."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from agentmemory.common.text import shorten
from agentmemory.core.budget import Item, Section, bullet
from agentmemory.core.extension_points import context_section
from agentmemory.core.inputs import ContextInput, Input, Limit, Name, SnapshotInput
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.paging import PageInput, page
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.branches import saved_on_unmerged
from agentmemory.knowledge.memories.contradictions import find_conflicts
from agentmemory.knowledge.memories.records import CORE_TAG, LASTING_TAG, Memory, Tier, concept_tag
from agentmemory.knowledge.memories.staleness import caveats, stale_marks
from agentmemory.store.as_of import PastReader
from agentmemory.store.query import ALL_STATES, SEARCHABLE, Query
from agentmemory.store.record import State, Timestamp

_CONTEXT_CANDIDATES = 40
_MOST_CORE = 200
_STALE_DISCOUNT = 0.8


class MemoriesInput(PageInput, SnapshotInput):
    limit: Limit = 500
    latest: bool = Field(False, description="Leave out what was replaced or archived.")
    replaced: bool = Field(False, description="Only what another memory replaced.")
    type: Name | None = None
    tier: Tier | None = None
    category: Name | None = Field(None, description="Only memories with this category or concept.")
    as_of: Timestamp | None = Field(None, description="List what was current at this time.")
    count: bool = Field(False, description="Return only the totals.")
    include_orphans: bool = Field(False, description="With an agent filter, add unowned memories.")


@operation("GET /memories", effect="read", filters_by_agent=True)
def memory_list(call: Call, request: MemoriesInput) -> Body:
    """List saved memories, newest first."""
    if request.as_of:
        call = replace(call, records=PastReader(call.records, request.as_of), now=request.as_of)
    query = Query(
        project=request.project,
        types=[request.type] if request.type else None,
        statuses=[request.tier] if request.tier else None,
        tags=[concept_tag(request.category)] if request.category else None,
        states=ALL_STATES,
    )
    if request.count:
        return {
            "total": call.records.count(Memory, query),
            "latestCount": call.records.count(Memory, replace(query, states=SEARCHABLE)),
        }
    if request.replaced:
        query = replace(query, states=[State.RETIRED])
    elif request.tier or (request.as_of and not request.latest):
        query = replace(query, states=SEARCHABLE)
    elif request.latest:
        query = replace(query, states=[State.CURRENT])
    body = page(call, "memories", Memory, request, query)
    return {**body, "memories": shown(call, body["memories"])}


class MemoryInput(Input):
    id: Name


@operation("GET /memories/<id>", effect="read")
def memory_get(call: Call, request: MemoryInput) -> Body:
    """Return one memory, with the versions it grew from, newest first."""
    memory = call.records.require(Memory, request.id)
    lineage = {memory.id: memory}
    earlier: Memory | None = memory
    while earlier and earlier.parent_id and earlier.parent_id not in lineage:
        if earlier := call.records.get(Memory, earlier.parent_id):
            lineage[earlier.id] = earlier
    return ok(memory=shown(call, [memory])[0], versions=list(lineage.values())[1:])


def shown(call: Call, memories: Sequence[Memory]) -> list[Body]:
    """Each memory with its present weight, and its stale mark if it has one."""
    marks = stale_marks(call, memories)
    return [
        {
            **memory.to_json(),
            "weight": round(memory.weight(call.now), 3),
            **({"stale": marks[memory.id]} if memory.id in marks else {}),
        }
        for memory in memories
    ]


@context_section(order=15, for_subagents=True)
def _core_memories(call: Call, request: ContextInput) -> Section:
    query = Query(project=request.project, tags=[CORE_TAG], limit=_MOST_CORE)
    memories = call.records.find(Memory, query)
    more = call.records.count(Memory, query) - _MOST_CORE if len(memories) == _MOST_CORE else 0
    return Section(
        "Core memories",
        _items(call, request, memories, 4000, _MOST_CORE),
        share=1,
        cut=True,
        more=more,
    )


@context_section(order=30, for_subagents=True)
def _saved_memories(call: Call, request: ContextInput) -> Section:
    query = Query(project=request.project, statuses=["recall"], limit=_CONTEXT_CANDIDATES)
    # New notes must not crowd out the old ones that fade slowly or were saved again and again.
    lasting = replace(query, tags=[LASTING_TAG])
    sources = (query, replace(lasting, types=["preference"]), replace(lasting, order="highest"))
    memories = {each.id: each for source in sources for each in call.records.find(Memory, source)}
    items = _items(call, request, list(memories.values()), 600, _CONTEXT_CANDIDATES)
    more = call.records.count(Memory, query) - len(items)
    return Section("Saved memories", items, share=0.3, more=more)


def _items(
    call: Call, request: ContextInput, memories: list[Memory], longest: int, most: int
) -> list[Item]:
    marks = stale_marks(call, memories)

    def priority(memory: Memory) -> float:
        discount = _STALE_DISCOUNT if memory.id in marks else 1
        return -memory.strength * memory.weight(call.now) * discount

    memories = sorted(memories, key=priority)[:most]
    unmerged = saved_on_unmerged(call, memories, request.session_id)
    rivals = {
        one.id: other.id
        for conflict in find_conflicts(memories)
        for one, other in ((conflict.older, conflict.newer), (conflict.newer, conflict.older))
    }
    items = []
    for memory in memories:
        note = caveats(memory, marks.get(memory.id), unmerged.get(memory.id))
        if memory.id in rivals:
            note += f" May conflict with [{rivals[memory.id]}]."
        note += f" ({memory.type}, {memory.created_at:%Y-%m-%d}{call.byline(memory)}) [{memory.id}]"
        text, brief = (bullet(shorten(memory.content, size)) + note for size in (longest, 160))
        items.append(Item(memory.id, text, brief, gist=memory.content))
    return items
