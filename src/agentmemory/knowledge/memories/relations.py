"""Typed links between memories."""

from pydantic import Field

from agentmemory.common.errors import InvalidInputError
from agentmemory.core.inputs import Fraction, Input, Limit, Name
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.paging import PageInput, page
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory, Relation, RelationType
from agentmemory.store.query import Query, source_tag
from agentmemory.store.record import new_id


def link(
    call: Call, kind: RelationType, source: Memory, target: Memory, confidence: float | None = None
) -> Relation:
    """Store a relation, or return the same one if it is already there."""
    with call.write() as transaction:
        for known in call.records.find(Relation, Query(tags=[source_tag(source.id)], types=[kind])):
            if (known.source_id, known.target_id) == (source.id, target.id):
                return (
                    known
                    if confidence is None
                    else transaction.put(known.changed(confidence=confidence))
                )
        relation = Relation(
            id=new_id("rel", call.now),
            type=kind,
            source_id=source.id,
            target_id=target.id,
            confidence=confidence,
            created_at=call.now,
            project=source.project,
            agent_id=call.agent_id,
        )
        return transaction.put(relation)


class RelateInput(Input):
    source_id: Name
    target_id: Name
    type: RelationType
    confidence: Fraction | None = None


@operation("POST /relations", effect="write", status=201)
def relation_create(call: Call, request: RelateInput) -> Body:
    """Link two memories. Both stay current, whatever the type."""
    if request.source_id == request.target_id:
        raise InvalidInputError("targetId: name a memory other than sourceId.")
    with call.write() as transaction:
        source = call.records.require(Memory, request.source_id)
        target = call.records.require(Memory, request.target_id)
        for memory, other in ((source, target), (target, source)):
            related = list(dict.fromkeys([*(memory.related_ids or []), other.id]))
            transaction.put(memory.changed(related_ids=related), minor=True)
        relation = link(call, request.type, source, target, request.confidence)
    return ok(relationId=relation.id, relation=relation)


class RelationsInput(PageInput):
    limit: Limit = 500
    memory_id: Name | None = Field(None, description="Only relations to or from this memory.")


@operation("GET /relations", effect="read")
def relation_list(call: Call, request: RelationsInput) -> Body:
    """List relations between memories, newest first."""
    tags = [source_tag(request.memory_id)] if request.memory_id else None
    return page(call, "relations", Relation, request, Query(tags=tags))
