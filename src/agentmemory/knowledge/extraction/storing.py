"""Stores what was read from a memory, and finds the memories that it conflicts with."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import Field

from agentmemory.core.extension_points import after_save
from agentmemory.core.inputs import AnyText
from agentmemory.core.operations import Body
from agentmemory.core.workspace import Call
from agentmemory.knowledge.entities.records import Claim, Reading, StoredEntity
from agentmemory.knowledge.extraction.claims import are_rivals
from agentmemory.knowledge.extraction.names.base import NAME_TYPES
from agentmemory.knowledge.extraction.prose import Passage, joined, read_passages
from agentmemory.knowledge.memories.contradictions import Pair, are_compatible, find_conflicts
from agentmemory.knowledge.memories.records import Memory
from agentmemory.knowledge.memories.relations import link
from agentmemory.knowledge.mentions import Entity, entity_key
from agentmemory.store.query import SEARCHABLE, Query
from agentmemory.store.record import Record, short_hash

LONGEST_TEXT = 100_000
Prose = Annotated[AnyText, Field(max_length=LONGEST_TEXT)]
_LATEST = 2000
_MOST_RIVALS = 3


def known_names(call: Call, project: str | None) -> list[Entity]:
    query = Query(project=project, limit=_LATEST)
    read = [entity for each in call.records.find(Reading, query) for entity in each.named]
    stored = [each.entities()[0] for each in call.records.find(StoredEntity, query)]
    return [entity for entity in (*stored, *read) if entity.type in NAME_TYPES]


def read_whole(text: str, known: Iterable[Entity] = ()) -> Passage:
    return joined(read_passages(text[:LONGEST_TEXT], known))


def reading_of(memory: Memory, passage: Passage) -> Reading:
    return Reading(
        id=_reading_id(memory.id),
        agent_id=memory.agent_id,
        memory_id=memory.id,
        project=memory.project,
        created_at=memory.created_at,
        named=passage.named,
        claims=passage.claims,
        figures=passage.figures,
    )


def conflicts_of(call: Call, new: Sequence[tuple[Memory, Passage]]) -> list[Pair]:
    """Between these memories of one project, stored or not, and with its latest others."""
    if not new:
        return []
    fresh = {memory.id: memory for memory, _ in new}
    scope = Query(project=new[0][0].project, states=SEARCHABLE, limit=_LATEST)
    readings = call.records.find(Reading, scope)
    read = Query(ids=[each.memory_id for each in readings], states=SEARCHABLE)
    others = [*call.records.find(Memory, scope), *call.records.find(Memory, read)]
    memories = {each.id: each for each in others if each.project == scope.project} | fresh
    stated = [(memories.get(each.memory_id), each.claims) for each in reversed(readings)]
    earlier: dict[tuple[str, str], list[tuple[Memory, Claim]]] = defaultdict(list)
    pairs: dict[frozenset[str], Pair] = {}
    for memory, claims in [*stated, *((memory, passage.claims) for memory, passage in new)]:
        if memory is None:
            continue
        for claim in claims:
            like = earlier[entity_key(claim.subject), claim.predicate]
            rivals = [each for each in like if memory.id in fresh and are_rivals(claim, each[1])]
            for other, rival in rivals[-_MOST_RIVALS:]:
                reason = f"{claim.subject}, {claim.predicate}: {rival.object} or {claim.object}."
                if _can_conflict(other, memory):
                    pairs.setdefault(frozenset((other.id, memory.id)), Pair(other, memory, reason))
            like.append((memory, claim))
    for pair in find_conflicts(memories.values()):
        if pair.older.id in fresh or pair.newer.id in fresh:
            pairs.setdefault(frozenset((pair.older.id, pair.newer.id)), pair)
    return list(pairs.values())


def send_to_review(call: Call, pair: Pair) -> None:
    with call.write() as transaction:
        # Either may have been forgotten since the conflict was found.
        if call.records.get(Memory, pair.older.id) and call.records.get(Memory, pair.newer.id):
            relation = link(call, "contradicts", pair.newer, pair.older)
            transaction.put(relation.changed(reason=pair.reason), minor=True)


def store_reading(call: Call, memory: Memory, passage: Passage) -> None:
    """For a memory that is stored already."""
    if passage.named or passage.figures:
        pairs = conflicts_of(call, [(memory, passage)]) if passage.claims else []
        with call.write() as transaction:
            if call.records.get(Memory, memory.id):
                transaction.put(reading_of(memory, passage))
            for pair in pairs:
                send_to_review(call, pair)


@after_save
def _read_new_version(call: Call, record: Record) -> Body:
    if not isinstance(record, Memory) or not record.parent_id:
        return {}
    if earlier := call.records.get(Reading, _reading_id(record.parent_id)):
        store_reading(call, record, read_whole(record.content, earlier.named))
    return {}


def _reading_id(memory_id: str) -> str:
    return f"read_{short_hash(memory_id)}"


def _can_conflict(one: Memory, other: Memory) -> bool:
    same_case = (one.when, one.when_not) == (other.when, other.when_not)
    return one.id != other.id and same_case and not are_compatible(one, other)
