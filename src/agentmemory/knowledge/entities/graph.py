"""The entity graph. It is read off the records, so it is never out of step with them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations

from pydantic import AliasChoices, Field

from agentmemory.core.inputs import Name, ProjectInput
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.derived import Derived, Extraction, Insight, Procedural, Semantic
from agentmemory.knowledge.entities.records import EntityLink, Reading, StoredEntity
from agentmemory.knowledge.events.records import Event
from agentmemory.knowledge.facts.records import Fact
from agentmemory.knowledge.memories.records import Memory
from agentmemory.knowledge.mentions import Entity, entity_key, entity_tag, wiki_links
from agentmemory.store.query import SEARCHABLE, Query, source_tag
from agentmemory.store.record import Record

MENTIONED_WITH = "mentioned with"
Naming = Memory | Fact | Derived | Event | StoredEntity

_LATEST_OF_EACH_KIND = 1000
# Every pair from a long list of files would bury the links that mean something.
_PAIRED = 6
_HOP = 3
_MOST_LINKS = 5000
# These outrank what a spelling suggests: OpenAI is no symbol.
_SURE_TYPES = ("person", "service", "organization", "place")


class Graph:
    """Entities, joined by facts, stored links, a model's relations, and being named together."""

    def __init__(self, call: Call, records: Sequence[Naming]) -> None:
        self.entities: dict[str, Entity] = {}
        self.records: dict[str, set[str]] = defaultdict(set)
        self.edges: Counter[tuple[str, str, str]] = Counter()
        for record in records:
            keys = self._add(record.id, record.entities())
            if isinstance(record, Fact):
                self.edges.update((keys[0], key, record.predicate) for key in keys[1:])
            else:
                pairs = combinations(sorted(keys[:_PAIRED]), 2)
                self.edges.update((*pair, MENTIONED_WITH) for pair in pairs)
        cited = Query(tags=[source_tag(each.id) for each in records if isinstance(each, Memory)])
        for found in _found_in_memories(call, cited):
            self._add(found.memory_id, found.named)
            for subject, relation, target in found.relations:
                self._add(found.memory_id, [Entity(name=subject), Entity(name=target)])
                self.edges[entity_key(subject), entity_key(target), relation] += 1
        self._add_links(call, [each for each in records if isinstance(each, StoredEntity)])

    def _add_links(self, call: Call, stored: list[StoredEntity]) -> None:
        self._aliases = {
            entity_key(alias): entity_key(each.name) for each in stored for alias in each.aliases
        }
        touching = Query(tags=[source_tag(each.id) for each in stored], limit=_MOST_LINKS)
        links = call.records.find(EntityLink, touching)
        ids = [end for link in links for end in (link.source_node_id, link.target_node_id)]
        keys = {
            each.id: self._add(each.id, each.entities())[0]
            for each in call.records.find(StoredEntity, Query(ids=ids))
        }
        for link in links:
            if link.source_node_id in keys and link.target_node_id in keys:
                self.edges[keys[link.source_node_id], keys[link.target_node_id], link.type] += 1

    def _add(self, record_id: str, entities: list[Entity]) -> list[str]:
        for entity in entities:
            known = self.entities.setdefault(entity.key, entity)
            # "Topic" only means that nothing said what it is.
            if known.type == "topic" or entity.type in _SURE_TYPES:
                self.entities[entity.key] = Entity(name=known.name, type=entity.type)
            self.records[entity.key].add(record_id)
        return [entity.key for entity in entities]

    def resolve(self, name: str) -> str:
        """The key for a name, which may be an alias, or a file's without its folders."""
        key = entity_key(name)
        key = self._aliases.get(key, key)
        if key in self.entities:
            return key
        return next((known for known in self.entities if known.endswith(f"/{key}")), key)

    def neighbours(self, key: str) -> list[str]:
        """The most often linked first."""
        weights: Counter[str] = Counter()
        for (source, target, _), count in self.edges.items():
            if key in (source, target) and source != target:
                weights[target if source == key else source] += count
        return [neighbour for neighbour, _ in weights.most_common()]

    def node(self, key: str) -> Body:
        return {"id": key, **self.entities[key].to_json(), "records": len(self.records[key])}


def _found_in_memories(call: Call, query: Query) -> list[Extraction | Reading]:
    return [*call.records.find(Extraction, query), *call.records.find(Reading, query)]


def naming_records(call: Call, project: str | None, entity: str | None = None) -> list[Naming]:
    """The latest current records, or those of them that name an entity."""
    tags = [entity_tag(entity)] if entity else None
    query = Query(project=project, tags=tags, states=SEARCHABLE, limit=_LATEST_OF_EACH_KIND)
    memories = {memory.id: memory for memory in call.records.find(Memory, query)}
    if entity:
        ids = [found.memory_id for found in _found_in_memories(call, query)]
        extracted = call.records.find(Memory, replace(query, tags=None, ids=ids))
        memories |= {memory.id: memory for memory in extracted}
    kinds: tuple[type[Derived], ...] = (Semantic, Procedural, Insight)
    derived = [record for kind in kinds for record in call.records.find(kind, query)]
    others: list[Naming] = [
        *call.records.find(Event, query),
        *call.records.find(StoredEntity, query),
    ]
    return [*call.records.find(Fact, query), *memories.values(), *derived, *others]


def linked(call: Call, records: Iterable[Record], scope: Query) -> list[Record]:
    """One hop from these records, along links that someone made on purpose."""
    names, known = [], set()
    for record in records:
        known.add(record.id)
        if isinstance(record, Memory):
            names += wiki_links(record.content)
        elif isinstance(record, Fact):
            names += [entity.name for entity in record.entities()]
    if not names:
        return []
    if scope.tags is not None:  # The caller's own filter must hold too.
        named = call.records.seqs(Record, replace(scope, tags=list(map(entity_tag, names))))
        query = replace(scope, seqs=named)
    else:
        query = replace(scope, tags=list(map(entity_tag, names)))
    query = replace(query, limit=_HOP + len(known))
    found: list[Record] = [*call.records.find(Fact, query), *call.records.find(Memory, query)]
    return [record for record in found if record.id not in known][:_HOP]


class GraphInput(ProjectInput):
    entity: Name | None = Field(
        None,
        validation_alias=AliasChoices("entity", "startNodeId", "query"),
        description="Show this entity and its neighbours. Default: the most mentioned entities.",
    )
    limit: int = Field(60, ge=1, le=500, description="The most entities to return.")


@operation("GET /graph/entities", effect="read", tools=["memory_graph_query"], tool_list="all")
def entity_graph(call: Call, request: GraphInput) -> Body:
    """Return the files, symbols, packages and topics that memories and facts name, with their
    links. Use it to see what is connected to something before you change it."""
    graph = Graph(call, naming_records(call, request.project, request.entity))
    keys = sorted(graph.entities, key=lambda key: -len(graph.records[key]))
    if request.entity:
        centre = graph.resolve(request.entity)
        keys = [centre, *graph.neighbours(centre)] if centre in graph.entities else []
    kept = dict.fromkeys(keys[: request.limit])
    edges = [
        {"source": source, "target": target, "type": kind, "weight": weight}
        for (source, target, kind), weight in graph.edges.most_common()
        if source in kept and target in kept
    ]
    return ok(nodes=[graph.node(key) for key in kept], edges=edges, total=len(keys))


@operation("GET /graph/stats", effect="read")
def graph_stats(call: Call, request: ProjectInput) -> Body:
    """Count the entities and links in the latest 1,000 records of each kind."""
    graph = Graph(call, naming_records(call, request.project))
    return ok(
        totalNodes=len(graph.entities),
        totalEdges=len(graph.edges),
        nodesByType=Counter(entity.type for entity in graph.entities.values()),
        edgesByType=Counter(kind for _, _, kind in graph.edges),
        fromSnapshot=False,
        nodes=len(graph.entities),
        edges=len(graph.edges),
    )
