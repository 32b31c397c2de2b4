"""Condenses what is known of an entity into a few whole sentences, none of them reworded."""

import re
from collections import Counter
from collections.abc import Sequence

from pydantic import AliasChoices, Field

from agentmemory.core.inputs import Limit, Name, ProjectInput
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.entities.graph import Graph, naming_records
from agentmemory.knowledge.facts.records import Fact
from agentmemory.knowledge.memories.contradictions import are_compatible
from agentmemory.knowledge.memories.records import Memory, Relation
from agentmemory.search.text.analyzer import shared_analyzer
from agentmemory.store.query import Query
from agentmemory.store.record import Record

# A page with more records than a brief shows is bloated.
BLOATED = 12
USUAL_LENGTH = 500
_CONSIDERED = 200
_ALIKE = 0.6
_SENTENCE_END = re.compile(r"(?<=[a-z\d)\]]{3}[.!])\s+(?=[A-Z])|(?<=[。！])|(?<=다\.)\s|\n")


def summarize(call: Call, records: Sequence[Record], length: int = USUAL_LENGTH) -> Body:
    """Facts that hold come first, then what is pinned, then sentences whose words recur most."""
    terms_of = shared_analyzer(call.settings.language).query_terms
    contradictions = call.records.find(Relation, Query(types=["contradicts"]))
    memories = {each.id: each for each in records if isinstance(each, Memory)}
    disputed = {
        end
        for each in contradictions
        if each.source_id in memories
        and each.target_id in memories
        and not are_compatible(memories[each.source_id], memories[each.target_id])
        for end in (each.source_id, each.target_id)
    }
    # Out of its setting, a guess or a conditional statement would read as plainly true.
    plain = [
        each
        for each in memories.values()
        if not (each.id in disputed or each.when or each.when_not)
        and each.confidence != "hypothesis"
    ][:_CONSIDERED]
    openings = {each.id: _SENTENCE_END.split(each.content.strip()[:2000])[0] for each in plain}
    terms = {key: set(terms_of(text)) for key, text in openings.items()}
    spread = Counter(term for each in terms.values() for term in each)

    def worth(memory: Memory) -> tuple[bool, float]:
        own = terms[memory.id]
        typical = sum(spread[term] for term in own) / (len(own) * len(plain) or 1)
        return memory.tier == "core", (1 + typical) * memory.strength * memory.weight(call.now)

    facts = [each for each in records if isinstance(each, Fact) and each.holds_at(call.now)]
    candidates = [(each.id, f"{each.statement}.") for each in facts[:_CONSIDERED]]
    candidates += [(each.id, openings[each.id]) for each in sorted(plain, key=worth, reverse=True)]
    chosen: dict[str, str] = {}
    said: list[set[str]] = []
    for record_id, text in candidates:
        own = set(terms_of(text))
        is_repeat = any(len(own & other) > _ALIKE * len(own | other) for other in said)
        if len(text) <= length and not is_repeat:
            chosen[record_id] = text
            said.append(own)
            length -= len(text) + 1
    return {"text": "\n".join(chosen.values()), "ids": list(chosen), "records": len(records)}


class SummariesInput(ProjectInput):
    entity: Name | None = Field(
        None,
        validation_alias=AliasChoices("entity", "name"),
        description=f"Default: each entity that more than {BLOATED} records name.",
    )
    max_length: int = Field(USUAL_LENGTH, ge=50, le=20_000, description="In characters.")
    limit: Limit = 20


@operation("GET /entities/summaries", effect="read", tools=["memory_summaries"], tool_list="all")
def entity_summaries(call: Call, request: SummariesInput) -> Body:
    """Condense an entity's page, or every bloated one, to its key sentences. Use it when a brief
    is too long. Nothing is changed."""
    records = naming_records(call, request.project, request.entity)
    graph = Graph(call, records)
    keys = [key for key in graph.entities if len(graph.records[key]) > BLOATED]
    if request.entity:
        keys = [key for key in [graph.resolve(request.entity)] if key in graph.entities]
    keys.sort(key=lambda key: -len(graph.records[key]))
    summaries = []
    for key in keys[: request.limit]:
        own = [each for each in records if each.id in graph.records[key]]
        summaries.append({"entity": graph.entities[key]} | summarize(call, own, request.max_length))
    return ok(summaries=summaries, total=len(keys))
