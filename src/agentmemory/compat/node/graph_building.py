"""Adding entities and links to the graph, from observations or from graphify's file."""

import json
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import combinations
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, ConfigDict, Field

from agentmemory.capture.projects.names import resolve_project
from agentmemory.capture.records import Observation
from agentmemory.common.errors import InvalidInputError, TooLargeError
from agentmemory.common.files import read_text
from agentmemory.common.json_values import well_formed
from agentmemory.common.project_identity import identify_project
from agentmemory.common.redaction import redact_json
from agentmemory.compat.node.graph_reading import MOST_NODES
from agentmemory.compat.node.places import known_checkout, reachable_file
from agentmemory.core.inputs import MAX_BATCH, Name, ProjectInput, StringList, parse
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.scrubbing import request_scrub
from agentmemory.core.workspace import Call
from agentmemory.knowledge.entities.records import EntityLink, StoredEntity
from agentmemory.knowledge.mentions import entity_key
from agentmemory.store.query import ALL_STATES, SEARCHABLE, Query
from agentmemory.store.record import Model, short_hash
from agentmemory.store.slices import slices

Part = StoredEntity | EntityLink

# Node's own ids begin like this too, so a reset also takes what was imported from it.
_ID_PREFIXES = ("gn_", "ge_")
_MOST_SOURCES = 20
_PAIRED = 6
_MOST_LINKS = 20_000
_LARGEST_FILE = 32 * 2**20


class _Drafts:
    """Entities and links of one project and owner. An id follows from a name, so none repeats."""

    def __init__(self, project: str | None, owner: str | None, seen_at: datetime) -> None:
        self._place = (project, owner)
        self._fields: Body = {"project": project, "agent_id": owner, "created_at": seen_at}

    def entity(self, name: str, kind: str, **fields: Any) -> StoredEntity:
        digest = short_hash(*self._place, entity_key(name))
        return StoredEntity(id=f"gn_{digest}", name=name, type=kind, **self._fields, **fields)

    def link(self, source: StoredEntity, target: StoredEntity, kind: str, **more: Any) -> Part:
        ends = {"source_node_id": source.id, "target_node_id": target.id}
        digest = short_hash(source.id, target.id, kind)
        return EntityLink(id=f"ge_{digest}", type=kind, **ends, **self._fields, **more)


def _store(call: Call, drafts: Iterable[Part]) -> Counter[str]:
    """Count, by kind, those that are new."""
    added: Counter[str] = Counter()
    records = call.workspace.store.records
    for part in slices(drafts):
        with call.write(durable=False) as transaction:
            for draft in part:
                if records.forgotten_among(draft.source_observation_ids):
                    continue
                if known := records.get(type(draft), draft.id):
                    seen = dict.fromkeys(
                        known.source_observation_ids + draft.source_observation_ids
                    )
                    if len(known.source_observation_ids) < len(seen) <= _MOST_SOURCES:
                        again = known.changed(source_observation_ids=list(seen), stale=None)
                        transaction.put(again, minor=True)
                elif _may_be_added(call, draft):
                    transaction.put(draft, minor=True)
                    added[draft.kind] += 1
    return added


def _may_be_added(call: Call, draft: Part) -> bool:
    """What was forgotten comes back only on later evidence, and a link needs both its ends."""
    records = call.workspace.store.records
    forgotten_at = records.forgotten_at(type(draft), draft.id)
    ends = (draft.source_node_id, draft.target_node_id) if isinstance(draft, EntityLink) else ()
    is_later = forgotten_at is None or forgotten_at < draft.created_at
    return is_later and all(records.get(StoredEntity, end) for end in ends)


class _Seen(Model):
    id: Name
    files: StringList = Field([])
    concepts: StringList = Field([])


def _named_in(seen: _Seen | Observation, drafts: _Drafts) -> Iterator[Part]:
    cited = {"source_observation_ids": [seen.id]}
    types = dict.fromkeys(seen.concepts, "concept") | dict.fromkeys(seen.files, "file")
    named = [drafts.entity(name, kind, **cited) for name, kind in types.items() if entity_key(name)]
    yield from named
    distinct = sorted({each.id: each for each in named[:_PAIRED]}.values(), key=lambda it: it.id)
    for source, target in combinations(distinct, 2):
        yield drafts.link(source, target, "related_to", **cited)


def _drafts_for(call: Call, observation: Observation) -> _Drafts:
    owner = observation.agent_id or call.private_owner if call.private_owner else None
    return _Drafts(observation.project, owner, observation.timestamp)


class ExtractInput(ProjectInput):
    observations: list[_Seen] = Field(min_length=1, max_length=MAX_BATCH)


@operation("POST /graph/extract", effect="write")
def graph_extract(call: Call, request: ExtractInput) -> Body:
    """Add the files and concepts of these observations to the graph, linked where they met."""
    unstored = _Drafts(request.project, call.private_owner, call.now)
    parts: list[Part] = []
    for seen in request.observations:
        stored = call.records.get(Observation, seen.id)
        parts += _named_in(seen, _drafts_for(call, stored) if stored else unstored)
    added = _store(call, parts)
    return ok(nodesAdded=added[StoredEntity.kind], edgesAdded=added[EntityLink.kind])


class BuildInput(ProjectInput):
    batch_size: int = Field(25, ge=1, description="Only affects the count of `batches`.")


@operation("POST /graph/build", effect="write")
def graph_build(call: Call, request: BuildInput) -> Body:
    """Add the files and concepts of every stored observation to the graph. Repeating it adds only
    what is new."""
    scope = Query(project=request.project, states=SEARCHABLE, order="oldest")
    sessions = call.records.groups(Observation, "session", scope)
    observations = call.records.stream(Observation, scope)
    added = _store(
        call, (part for each in observations for part in _named_in(each, _drafts_for(call, each)))
    )
    return ok(
        sessions=len(sessions),
        batches=sum(-(-each.count // request.batch_size) for each in sessions),
        nodes=added[StoredEntity.kind],
        edges=added[EntityLink.kind],
    )


@operation("POST /graph/reset", effect="delete")
def graph_reset(call: Call, request: ProjectInput) -> Body:
    """Remove the nodes and links that came from Node or from its graph routes. What memories and
    facts name stays in the graph for as long as they do."""
    began = time.perf_counter()
    scope = Query(project=request.project, include_global=not request.project, states=ALL_STATES)
    cleared = {}
    for kind in (EntityLink, StoredEntity):
        keys = [key for key in call.records.keys(kind, scope) if key.id.startswith(_ID_PREFIXES)]
        for seqs in slices(key.seq for key in keys):
            with call.write() as transaction:
                for record in call.records.find(kind, Query(seqs=seqs, states=ALL_STATES)):
                    # No tombstone, so that the graph can be built again.
                    transaction.delete(record, tombstone=False)
                request_scrub(call)
        cleared[kind.namespace] = len(keys)
    return ok(cleared=cleared, tookMs=round(1000 * (time.perf_counter() - began)))


class _FileNode(Model):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: Name
    label: str | None = None
    file_type: str | None = None
    source_file: str | None = None
    community: Any = None

    @property
    def type(self) -> str:
        if self.file_type != "code":
            return "decision" if self.file_type == "rationale" else "concept"
        return "file" if self.label and (self.source_file or "").endswith(self.label) else "symbol"

    @property
    def name(self) -> str:
        """A file by its path, as memories name it."""
        return (self.type == "file" and self.source_file) or (self.label or "").strip() or self.id


class _FileLink(Model):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    source: str | None = None
    target: str | None = None
    relation: str | None = Field(None, validation_alias=AliasChoices("relation", "type"))


class _GraphFile(Model):
    nodes: list[_FileNode]
    links: list[_FileLink] = Field([], validation_alias=AliasChoices("links", "edges"))


class GraphifyInput(ProjectInput):
    path: Name | None = Field(None, description="The graph.json that graphify wrote.")
    cwd: Name | None = Field(None, description="Or the folder that holds graphify-out/.")


@operation("POST /graph/import-graphify", effect="write", admin=True)
def graph_import_graphify(call: Call, request: GraphifyInput) -> Body:
    """Add graphify's graph of a code base, of up to 5,000 nodes and 20,000 links. The file must be
    in a project's checkout or the data folder."""
    if not (request.path or request.cwd):
        raise InvalidInputError("Give path, or cwd for the graphify-out/graph.json in it.")
    named = request.path or str(Path(request.cwd or "", "graphify-out", "graph.json"))
    path = reachable_file(call, "path", named, ".json", most_bytes=_LARGEST_FILE)
    found, project = _read_graph(path), request.project
    if not project and (checkout := known_checkout(call, path)):
        project = resolve_project(call, identify_project(str(checkout.root)), register=False)
    drafts = _Drafts(project, call.private_owner, call.now)
    nodes = {
        each.id: drafts.entity(
            each.name,
            each.type,
            properties={
                "source": "graphify",
                **each.model_dump(exclude={"id", "label"}, exclude_none=True),
            },
        )
        for each in found.nodes
    }
    links = [
        drafts.link(nodes[each.source], nodes[each.target], each.relation or "related_to")
        for each in found.links
        if each.source in nodes and each.target in nodes
    ]
    added = _store(call, [*nodes.values(), *links])
    return ok(
        path=str(path),
        nodesRead=len(found.nodes),
        edgesRead=len(found.links),
        nodesImported=len(nodes),
        edgesImported=len(links),
        newNodes=added[StoredEntity.kind],
        newEdges=added[EntityLink.kind],
        skippedEdges=len(found.links) - len(links),
        truncated=None,
    )


def _read_graph(path: Path) -> _GraphFile:
    try:
        found = parse(_GraphFile, redact_json(well_formed(json.loads(read_text(path)))))
    except (OSError, ValueError, RecursionError, InvalidInputError) as error:
        raise InvalidInputError(f"{path} cannot be read as graphify's graph: {error}") from error
    if len(found.nodes) > MOST_NODES or len(found.links) > _MOST_LINKS:
        raise TooLargeError(
            f"{path} has over {MOST_NODES:,} nodes or {_MOST_LINKS:,} links, so nothing was "
            "imported. Run graphify on a part of the project."
        )
    return found
