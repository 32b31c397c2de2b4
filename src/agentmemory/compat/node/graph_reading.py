"""The entity graph, in the shape of Node's nodes and edges."""

import time
from collections import Counter, defaultdict

from pydantic import Field

from agentmemory.common.clock import to_iso
from agentmemory.core.inputs import Name, Offset, ProjectInput
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.entities.graph import Graph, naming_records
from agentmemory.knowledge.entities.records import EntityLink, StoredEntity
from agentmemory.knowledge.mentions import entity_key
from agentmemory.store.query import Query
from agentmemory.store.record import short_hash

MOST_NODES = 5000
_TOP = 100


class _NodeGraph:
    """A node's id is its entity's key, since most entities are read off records and have none."""

    def __init__(self, call: Call, project: str | None, start: str | None = None) -> None:
        scope = Query(project=project, limit=MOST_NODES)
        stored = call.records.find(StoredEntity, scope)
        named = naming_records(call, project, start) if start else []
        self._records = {each.id: each for each in (*naming_records(call, project), *named)}
        self._records |= {each.id: each for each in stored}
        self._now = call.now
        self.graph = Graph(call, list(self._records.values()))
        self.is_partial = any(
            call.records.count(kind, scope) > MOST_NODES for kind in (StoredEntity, EntityLink)
        )
        self._neighbours: dict[str, list[str]] = defaultdict(list)
        for source, target, _ in self.graph.edges:
            self._neighbours[source].append(target)
            self._neighbours[target].append(source)

    def most_linked_first(self) -> list[str]:
        return sorted(self.graph.entities, key=lambda key: (-len(self._neighbours[key]), key))

    def around(self, start: str, depth: int) -> list[str]:
        """Nearest first. `start` is a name, or the id that an imported node had in Node."""
        stored = self._records.get(start)
        key = self.graph.resolve(stored.name if isinstance(stored, StoredEntity) else start)
        found = dict.fromkeys([key] if key in self.graph.entities else [])
        for _ in range(depth):
            found |= {other: None for each in found for other in self._neighbours[each]}
        return list(found)

    def node(self, key: str) -> Body:
        ids = sorted(self.graph.records[key])
        records = [self._records[each] for each in ids if each in self._records]
        stored = [each for each in records if isinstance(each, StoredEntity)]
        times = [each.entry().time for each in records] or [self._now]
        return {
            **self.graph.node(key),
            "properties": {name: it for each in stored for name, it in each.properties.items()},
            "sourceObservationIds": [it for each in stored for it in each.source_observation_ids],
            "createdAt": to_iso(min(times)),
            "updatedAt": to_iso(max(times)),
        }

    def edges(self, keys: list[str]) -> list[Body]:
        kept = set(keys)
        return [
            {
                "id": f"ge_{short_hash(source, target, kind)}",
                "type": kind,
                "sourceNodeId": source,
                "targetNodeId": target,
                "weight": weight,
                "sourceObservationIds": [],
            }
            for (source, target, kind), weight in self.graph.edges.most_common()
            if source in kept and target in kept
        ]


class QueryInput(ProjectInput):
    query: Name | None = Field(None, description="Only nodes with this in their name.")
    start_node_id: Name | None = Field(None, description="Only nodes near this id or name.")
    max_depth: int = Field(3, ge=0, description="How far from it; five steps at most.")
    node_type: Name | None = Field(None, description="Such as `file`.")
    limit: int = Field(500, ge=1, description="The most nodes to return; 5,000 at most.")
    offset: Offset = 0


@operation("POST /graph/query", effect="read")
def graph_query(call: Call, request: QueryInput) -> Body:
    """Return entities by name, type or distance from one, with the links among them."""
    view, depth = _NodeGraph(call, request.project, request.start_node_id), 0
    keys = view.most_linked_first()
    if request.start_node_id:
        depth = min(request.max_depth, 5)
        keys = view.around(request.start_node_id, depth)
    wanted = entity_key(request.query or "")
    keys = [
        key
        for key in keys
        if wanted in key and request.node_type in (None, view.graph.entities[key].type)
    ]
    limit = min(request.limit, MOST_NODES)
    shown = keys[request.offset :][:limit]
    warning = f"Only the latest {MOST_NODES:,} stored nodes and links were read."
    return ok(
        nodes=[view.node(key) for key in shown],
        edges=view.edges(shown),
        depth=depth,
        totalNodes=len(keys),
        totalEdges=len(view.edges(keys)),
        truncated=request.offset + len(shown) < len(keys),
        limit=limit,
        offset=request.offset,
        **({"warning": warning} if view.is_partial else {}),
    )


@operation("POST /graph/snapshot-rebuild", effect="read")
def graph_overview(call: Call, request: ProjectInput) -> Body:
    """Return the graph's counts and its most linked nodes. There is no cached copy to rebuild."""
    began = time.perf_counter()
    view = _NodeGraph(call, request.project)
    top = view.most_linked_first()[:_TOP]
    return ok(
        totalNodes=len(view.graph.entities),
        totalEdges=len(view.graph.edges),
        nodesByType=Counter(entity.type for entity in view.graph.entities.values()),
        edgesByType=Counter(kind for _, _, kind in view.graph.edges),
        topNodes=[view.node(key) for key in top],
        topEdges=view.edges(top),
        updatedAt=to_iso(call.now),
        tookMs=round(1000 * (time.perf_counter() - began)),
    )
