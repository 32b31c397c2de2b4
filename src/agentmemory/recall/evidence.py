"""What memory, decisions and incidents say of a subject, in one call."""

from pydantic import Field

from agentmemory.capture.records import Observation, Summary
from agentmemory.core.inputs import ProjectInput, QueryText
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.events.records import Event
from agentmemory.knowledge.facts.records import Fact
from agentmemory.knowledge.lessons.records import Lesson
from agentmemory.knowledge.memories.records import Memory
from agentmemory.knowledge.memories.staleness import stale_marks
from agentmemory.recall.search.replies import describe
from agentmemory.search.service import find
from agentmemory.store.query import SEARCHABLE, Query
from agentmemory.store.record import Record
from agentmemory.work.decisions.records import Decision
from agentmemory.work.investigations.precedents import as_precedent
from agentmemory.work.investigations.records import Investigation

# Each is searched apart, so that a thousand tool calls cannot bury the one decision.
_SOURCES: dict[str, tuple[type[Record], ...]] = {
    "decision": (Decision,),
    "incident": (Investigation,),
    "memory": (Memory, Fact, Lesson),
    "event": (Event,),
    "session": (Summary, Observation),
}


class EvidenceInput(ProjectInput):
    query: QueryText = Field(description="What you are about to do or decide.")
    limit: int = Field(10, ge=1, le=100, description="The most results, over all sources.")


@operation("POST /evidence", effect="read", tools=["memory_evidence_first"], tool_list="all")
def evidence_first(call: Call, request: EvidenceInput) -> Body:
    """Gather the decisions, investigations, memories, events and past work that bear on a plan,
    with what was turned down and ruled out. Use it before you act or decide."""
    scope = Query(project=request.project, states=SEARCHABLE)
    found = {
        source: find(call, request.query, scope, kinds=kinds, limit=request.limit)
        for source, kinds in _SOURCES.items()
    }
    # Scores of separate searches do not compare, so the sources take turns.
    turns = [
        (source, hits[place])
        for place in range(request.limit)
        for source, hits in found.items()
        if place < len(hits)
    ][: request.limit]
    stale = stale_marks(call, [hit.record for _, hit in turns])
    results = []
    for source, hit in turns:
        record = hit.record
        shown = describe(hit, "compact", stale.get(record.id), explain=False)
        result = {"id": record.id, "from": source}
        result |= {key: shown[key] for key in shown if key not in ("obsId", "type", "score")}
        if isinstance(record, Decision):
            result |= record.model_dump(include={"rationale", "alternatives"}, exclude_none=True)
        elif isinstance(record, Investigation):
            result |= as_precedent(record)
        results.append(result)
    counts = {source: len(hits) for source, hits in found.items()}
    return ok(query=request.query, counts=counts, results=results)
