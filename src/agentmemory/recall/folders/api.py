"""One folder's neighbourhood, small enough to draw however large the project is."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import combinations

from pydantic import Field

from agentmemory.capture.records import Observation, Session
from agentmemory.common.clock import to_iso
from agentmemory.common.errors import NotFoundError
from agentmemory.core.inputs import Name
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.paging import PageInput
from agentmemory.core.workspace import Call
from agentmemory.knowledge.history.titles import title_of
from agentmemory.knowledge.memories.records import Memory
from agentmemory.recall.folders.spellings import Spellings
from agentmemory.recall.folders.tree import Folder, FolderTree
from agentmemory.store.query import SEARCHABLE, Query
from agentmemory.store.record import Record

_MOST_CHILDREN = 16
_MOST_OUTER_NODES = 32
_MOST_ELSEWHERE = 4
_MOST_LINKS = 12
_NAMED_CONCEPTS = 8
# A concept in more folders than this, such as `index`, says nothing about any two of them.
_MOST_SHARERS = 4
# Concepts are read from the newest records only, so that no request parses a whole project.
_RECORDS_READ = 300


class FoldersInput(PageInput):
    path: str = Field("", max_length=4096, description="The folder. Defaults to the project's top.")


@operation("GET /folders", effect="read", filters_by_agent=True)
def folder_graph(call: Call, request: FoldersInput) -> Body:
    """Return a folder, its busiest subfolders two deep, and the folders that share concepts with
    them, as nodes and links. `contents` is a page of all that the folder holds."""
    tree = _tree(call, Query(project=request.project, include_global=False, states=SEARCHABLE))
    centre = tree.folders.get(request.path)
    if centre is None:
        raise NotFoundError(f"No record names a file in {request.path!r}. Start with no path.")
    parents = _nearby(centre)
    links = _concept_links(tree, parents)
    elsewhere = {folder for pair in links for folder in pair} - parents.keys()
    contents = [{**_node(folder), "isFolder": True} for folder in centre.subfolders()]
    contents += [
        {"path": path, "mentions": mentions, "isFolder": False}
        for path, mentions in Counter(centre.files).most_common()
    ]
    above = [folder for folder in centre.lineage() if not folder.only_leads_on or folder is centre]
    return ok(
        trail=[folder.path for folder in reversed(above)],
        nodes=[
            {**_node(folder), **({"parent": parent.path} if parent else {})}
            for folder, parent in parents.items()
        ],
        elsewhere=[_node(folder) for folder in sorted(elsewhere, key=lambda each: each.path)],
        links=[
            {"source": a.path, "target": b.path, "concepts": sorted(concepts)[:_NAMED_CONCEPTS]}
            for (a, b), concepts in links.items()
        ],
        contents=contents[request.offset : request.offset + request.limit],
        total=len(contents),
    )


class FileRecordsInput(PageInput):
    file: Name = Field(description="A file's path, as `GET /folders` gives it.")


@operation("GET /folders/records", effect="read", filters_by_agent=True)
def file_records(call: Call, request: FileRecordsInput) -> Body:
    """List the records of every kind that name a file, newest first."""
    scope, spellings = (
        Query(project=request.project, states=SEARCHABLE),
        Spellings(call, request.project),
    )
    named = call.records.file_counts(Record, scope)
    paths = {request.file, *(path for path in named if spellings.usual(path) == request.file)}
    query = replace(scope, tags=[f"file:{path}" for path in paths])
    found = call.records.find(Record, replace(query, limit=request.limit, offset=request.offset))
    return ok(
        records=[_headline(call, each) for each in found], total=call.records.count(Record, query)
    )


def _headline(call: Call, record: Record) -> Body:
    entry = record.entry()
    session = call.records.get(Session, entry.session_id) if entry.session_id else None
    return {
        "id": record.id,
        "kind": record.kind,
        "type": entry.type,
        "title": title_of(call, record),
        **({"sessionId": session.id, "sessionTitle": title_of(call, session)} if session else {}),
        "timestamp": to_iso(entry.time),
        **({"author": record.author} if record.author else {}),
    }


def _tree(call: Call, scope: Query) -> FolderTree:
    tree, usual = FolderTree(), Spellings(call, scope.project).usual
    files: Counter[str] = Counter()
    for path, mentions in call.records.file_counts(Record, scope).items():
        files[usual(path)] += mentions
    for path, mentions in files.items():
        tree.add_file(path, mentions)
    newest = replace(scope, limit=_RECORDS_READ)
    for memory in call.records.find(Memory, newest):
        tree.add_concepts(map(usual, memory.files), memory.concepts)
    for step in call.records.find(Observation, newest):
        tree.add_concepts(step.files, step.concepts)
    return tree


def _nearby(centre: Folder) -> dict[Folder, Folder | None]:
    """The folders to draw, each with the one it hangs from."""
    children = centre.subfolders()[:_MOST_CHILDREN]
    # Each child's first subfolder takes that child's row, so only the further ones need room.
    ranked = [
        (place, each, child) for child in children for place, each in enumerate(child.subfolders())
    ]
    ranked.sort(key=lambda item: (item[0] > 0, -item[1].mentions))
    room = _MOST_OUTER_NODES - sum(not child.children for child in children)
    outer = {folder: child for _, folder, child in ranked[:room]}
    return {centre: None, **dict.fromkeys(children, centre), **outer}


def _concept_links(
    tree: FolderTree, drawn: dict[Folder, Folder | None]
) -> dict[tuple[Folder, Folder], set[str]]:
    """The strongest links. A folder too deep to be drawn counts for the drawn one above it."""
    sharers: defaultdict[str, list[Folder]] = defaultdict(list)
    for folder in tree.folders.values():
        stand_in = next((each for each in folder.lineage() if each in drawn), folder)
        for concept in folder.concepts:
            sharers[concept].append(stand_in)
    shared: defaultdict[tuple[Folder, Folder], set[str]] = defaultdict(set)
    for concept, folders in sharers.items():
        if len(folders) <= _MOST_SHARERS:
            for a, b in combinations(sorted(set(folders), key=lambda each: each.path), 2):
                if (a in drawn or b in drawn) and drawn.get(b) is not a:
                    shared[a, b].add(concept)
    links: dict[tuple[Folder, Folder], set[str]] = {}
    elsewhere: set[Folder] = set()
    for pair in sorted(shared, key=lambda pair: (-len(shared[pair]), pair[0].path, pair[1].path)):
        widened = elsewhere | (set(pair) - drawn.keys())
        if len(widened) <= _MOST_ELSEWHERE and len(links) < _MOST_LINKS:
            links[pair], elsewhere = shared[pair], widened
    return links


def _node(folder: Folder) -> Body:
    return {
        "path": folder.path,
        "files": folder.file_count,
        "folders": len(folder.children),
        "mentions": folder.mentions,
    }
