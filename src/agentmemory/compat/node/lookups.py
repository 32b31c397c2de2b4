"""Node's small reads: a file's history, a memory's relations and sources, and insights."""

from pydantic import Field

from agentmemory.capture.records import Observation, Session
from agentmemory.common.errors import NotFoundError
from agentmemory.core.inputs import (
    Fraction,
    Input,
    Name,
    ProjectInput,
    QueryText,
    StringList,
)
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.derived import Insight
from agentmemory.knowledge.memories.records import Memory, Relation
from agentmemory.recall.file_history import EnrichInput, enrich
from agentmemory.search.service import find
from agentmemory.store.query import ALL_STATES, SEARCHABLE, Query, source_tag

_MOST_RELATED = 500
# What Node takes for a link that was given no confidence.
_UNRATED = 0.5
_VERIFIED_FIELDS = {
    *("id", "title", "type", "version", "strength", "is_latest"),
    *("created_at", "updated_at", "supersedes", "parent_id", "source"),
}
_CITED_FIELDS = {"title", "type", "confidence", "timestamp", "session_id"}


class FileContextInput(EnrichInput):
    files: StringList = Field([], description="The paths about to be read or changed.")


@operation("POST /file-context", effect="read", filters_by_agent=True)
def file_context(call: Call, request: FileContextInput) -> Body:
    """Get what other sessions did to some files, as POST /enrich does."""
    return enrich(call, request) if request.files else ok(context="", truncated=False)


class RelatedInput(Input):
    memory_id: Name = Field(description="The memory to start from.")
    max_hops: int = Field(2, ge=1, description="How many links to follow; five at most.")
    min_confidence: Fraction = Field(0, description="Follow no weaker link.")


@operation(effect="read", tools=["memory_relations"], tool_list="all")
def related_memories(call: Call, request: RelatedInput) -> Body:
    """List the memories that are linked to one, and its other versions, nearest first. Use it to
    see what else a memory bears on."""
    reached = [call.records.require(Memory, request.memory_id)]
    seen, results = {request.memory_id}, list[Body]()
    for hop in range(1, min(request.max_hops, 5) + 1):
        links = _links(call, reached)
        ids = [each for each in links if each not in seen and links[each] >= request.min_confidence]
        room = _MOST_RELATED - len(results)
        reached = call.records.find(Memory, Query(ids=ids, states=ALL_STATES, limit=room))
        reached.sort(key=lambda memory: -links[memory.id])
        seen.update(ids)
        results += [{"memory": each, "hop": hop, "confidence": links[each.id]} for each in reached]
    return ok(results=results)


def _links(call: Call, memories: list[Memory]) -> dict[str, float]:
    """The ids that these lead to, each with the confidence of its strongest link."""
    rated: dict[str, float] = {}
    touching = Query(tags=[source_tag(memory.id) for memory in memories])
    for relation in call.records.find(Relation, touching):
        confidence = _UNRATED if relation.confidence is None else relation.confidence
        for end in (relation.source_id, relation.target_id):
            rated[end] = max(rated.get(end, 0), confidence)
    named = (
        other
        for each in memories
        for other in (*(each.related_ids or ()), *(each.supersedes or ()), each.superseded_by)
    )
    return dict.fromkeys(filter(None, named), _UNRATED) | rated


class VerifyInput(Input):
    id: Name = Field(description="A memory or an observation.")


@operation("POST /verify", effect="read", tools=["memory_verify"], tool_list="all")
def verify(call: Call, request: VerifyInput) -> Body:
    """Show where a memory or an observation came from. Use it before you rely on a doubtful one."""
    if memory := call.records.get(Memory, request.id):
        ids = [*(memory.source_observation_ids or ()), *(memory.source_ids or ())]
        cited = call.records.find(Observation, Query(ids=ids, states=ALL_STATES, order="oldest"))
        fields = memory.model_dump(mode="json", include=_VERIFIED_FIELDS, exclude_none=True)
        return ok(
            type="memory",
            memory={"supersedes": [], **fields},
            citations=[_citation(call, each) for each in cited],
            citationCount=len(cited),
        )
    if observation := call.records.get(Observation, request.id):
        session = call.records.get(Session, observation.session_id)
        return ok(
            type="observation",
            observation=observation.compressed_form(),
            session=session and session.public(),
            citations=[],
            citationCount=0,
        )
    raise NotFoundError(f"No memory or observation has the id {request.id!r}. Search to find it.")


def _citation(call: Call, observation: Observation) -> Body:
    session = call.records.get(Session, observation.session_id)
    return {
        "observationId": observation.id,
        **observation.model_dump(mode="json", include=_CITED_FIELDS, exclude_none=True),
        **({"sessionProject": session.project, "sessionStatus": session.status} if session else {}),
    }


class InsightSearchInput(ProjectInput):
    query: QueryText
    min_confidence: Fraction = 0.1
    limit: int = Field(10, ge=1, le=200)


@operation("POST /insights/search", effect="read")
def insight_search(call: Call, request: InsightSearchInput) -> Body:
    """Search the insights alone, best first."""
    scope = Query(project=request.project, states=SEARCHABLE, min_rank=request.min_confidence)
    hits = find(call, request.query, scope, kinds=[Insight], limit=request.limit)
    return ok(insights=[{**hit.record.to_json(), "score": round(hit.score, 4)} for hit in hits])
