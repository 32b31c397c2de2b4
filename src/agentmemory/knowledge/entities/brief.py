"""One page on an entity: what is true of it, what was, what mentions it and what it is near."""

from pydantic import AliasChoices, Field

from agentmemory.capture.records import Observation
from agentmemory.common.text import one_line
from agentmemory.core.inputs import Name, ProjectInput
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.derived import Derived
from agentmemory.knowledge.entities.graph import Graph, naming_records
from agentmemory.knowledge.entities.records import FiledSearch, Reading, StoredEntity
from agentmemory.knowledge.entities.summary import BLOATED, summarize
from agentmemory.knowledge.events.records import Event
from agentmemory.knowledge.facts.records import DISTINCT, Fact
from agentmemory.knowledge.lessons.records import Lesson
from agentmemory.knowledge.memories.records import BRIEF_SOURCE, Memory
from agentmemory.knowledge.memories.staleness import EDITS, caveats, stale_marks
from agentmemory.knowledge.mentions import Entity, entity_key, entity_tag
from agentmemory.search.text.analyzer import shared_analyzer
from agentmemory.store.query import ALL_STATES, SEARCHABLE, Query, source_tag

_PER_PART = 12
_LATEST_EDITS = 5
_OF_A_SEARCH = {"id", "created_at", "query", "context", "found_ids"}


class BriefInput(ProjectInput):
    entity: Name = Field(
        validation_alias=AliasChoices("entity", "name"),
        description="A file, symbol, package, person or topic.",
    )


@operation("GET /brief", effect="read", tools=["memory_brief"], tool_list="all")
def brief(call: Call, request: BriefInput) -> Body:
    """Get one page on a file, symbol, package, person or topic: its facts and their history,
    the records that mention it, and what it is linked to. Use it before working on one."""
    records = naming_records(call, request.project, request.entity)
    graph = Graph(call, records)
    key = graph.resolve(request.entity)
    entity = graph.entities.get(key) or Entity(name=request.entity)
    about = Query(
        project=request.project,
        tags=[entity_tag(request.entity)],
        statuses=[DISTINCT],
        states=ALL_STATES,
        limit=4 * _PER_PART,
    )
    facts = call.records.find(Fact, about)
    linking = [record for record in records if not isinstance(record, Fact | StoredEntity)]
    backlinks = {each.id: each for each in (*linking, *_unlinked_mentions(call, request))}
    edited = Query(
        project=request.project,
        tags=[f"file:{entity.name}"],
        types=EDITS,
        states=SEARCHABLE,
        limit=_LATEST_EDITS,
    )
    spellings = [entity_tag(entity.name), entity_tag(request.entity)]
    filed = Query(project=request.project, tags=spellings, limit=_PER_PART)
    return ok(
        entity=entity,
        facts=[fact.public() for fact in facts if fact.holds_at(call.now)],
        history=[fact.public() for fact in facts if not fact.holds_at(call.now)][:_PER_PART],
        stated=_stated(call, key, list(backlinks)),
        **(
            {"summary": summarize(call, [*facts, *backlinks.values()])}
            if len(backlinks) > BLOATED
            else {}
        ),
        backlinks=_backlinks(call, list(backlinks.values())[:_PER_PART]),
        totalBacklinks=len(backlinks),
        related=[graph.node(neighbour) for neighbour in graph.neighbours(key)[:_PER_PART]],
        edits=[
            {"id": each.id, "title": each.title, "timestamp": each.to_json()["timestamp"]}
            for each in call.records.find(Observation, edited)
        ],
        searches=[
            each.model_dump(mode="json", include=_OF_A_SEARCH, exclude_none=True)
            for each in call.records.find(FiledSearch, filed)
        ],
    )


def _stated(call: Call, key: str, memory_ids: list[str]) -> list[Body]:
    """What extraction read about it from these memories, each statement once."""
    claims: dict[str, Body] = {}
    for reading in call.records.find(Reading, Query(tags=list(map(source_tag, memory_ids)))):
        for claim in reading.claims:
            if key in (entity_key(claim.subject), entity_key(claim.object)):
                claims.setdefault(claim.statement, {"id": reading.memory_id, **claim.to_json()})
    return list(claims.values())[:_PER_PART]


def _unlinked_mentions(call: Call, request: BriefInput) -> list[Memory | Lesson]:
    """Most people write a name without brackets."""
    terms = shared_analyzer(call.settings.language).query_terms(request.entity)
    scope = Query(project=request.project, states=SEARCHABLE)
    found: list[Memory | Lesson] = []
    for kind in (Memory, Lesson):
        seqs = call.records.match(kind, terms, scope, 4 * _PER_PART)
        found += call.records.find(kind, Query(seqs=list(seqs), states=SEARCHABLE))
    return [
        each
        for each in found
        if entity_key(request.entity) in entity_key(each.content) and each.source != BRIEF_SOURCE
    ]


def _backlinks(call: Call, records: list[Memory | Lesson | Derived | Event]) -> list[Body]:
    marks = stale_marks(call, records)
    links = []
    for record in records:
        text = record.text if isinstance(record, Derived | Event) else record.content
        text = one_line(text, 400)
        if isinstance(record, Memory):
            text += caveats(record, marks.get(record.id))
        fields = record.model_dump(mode="json", include={"id", "created_at"})
        links.append({**fields, "kind": record.kind, "text": text})
    return links
