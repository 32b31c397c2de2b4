"""Suggests [[wiki-links]] where a memory names a known entity without one, and adds them."""

import re
from collections.abc import Iterator

from pydantic import Field

from agentmemory.common.errors import ConflictError
from agentmemory.common.text import one_line
from agentmemory.core.inputs import Input, Name
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.paging import PageInput, page_of
from agentmemory.core.workspace import Call
from agentmemory.knowledge.entities.graph import Graph, naming_records
from agentmemory.knowledge.facts.records import Fact
from agentmemory.knowledge.memories.api import current_memory
from agentmemory.knowledge.memories.records import BRIEF_SOURCE, Memory
from agentmemory.knowledge.mentions import entity_key, wiki_links

_READ = 4000
_SHORTEST = 3
_FOUND_BY_SPELLING = ("file", "symbol", "package")
_CODE_OR_LINK = re.compile(r"(?s)```.*?(?:```|\Z)|`[^`\n]*`|\[[^\n\]]{0,200}\]+|https?://\S+")


@operation("GET /links/suggestions", effect="read", tools=["memory_link_ideas"], tool_list="all")
def link_suggestions(call: Call, request: PageInput) -> Body:
    """List the memories that name a known person, organization or topic and are not linked to it.
    Use it to tidy the graph: search and briefs follow links."""
    return page_of("suggestions", list(_suggestions(call, request.project)), request)


class LinkInput(Input):
    memory_id: Name
    entity: Name = Field(description="The name, as the memory spells it.")


@operation("POST /links", effect="write", tools=["memory_link_add"], tool_list="all")
def link_add(call: Call, request: LinkInput) -> Body:
    """Turn a memory's first mention of a name into a [[wiki-link]]. Use it to accept a suggested
    link. The earlier text stays in history."""
    with call.write() as transaction:
        memory = current_memory(call, request.memory_id)
        content = _with_link(memory.content, request.entity)
        if content is None:
            raise ConflictError(f"{memory.id} has no mention of {request.entity!r} left to link.")
        return ok(memory=transaction.put(memory.changed(content=content, updated_at=call.now)))


def _suggestions(call: Call, project: str | None) -> Iterator[Body]:
    records = naming_records(call, project)
    graph = Graph(call, records)
    # A fact's value, such as "enabled", is no page to link to.
    facts = [each for each in records if isinstance(each, Fact)]
    subjects, fact_ids = {entity_key(each.subject) for each in facts}, {each.id for each in facts}
    names = {
        key: entity.name
        for key, entity in graph.entities.items()
        if entity.type not in _FOUND_BY_SPELLING
        and len(key) >= _SHORTEST
        and (key in subjects or graph.records[key] - fact_ids)
    }
    for memory in (each for each in records if isinstance(each, Memory)):
        if memory.source == BRIEF_SOURCE:
            continue
        opening = memory.content[:_READ]
        for key, name in names.items():
            is_unlinked = name in opening and memory.id not in graph.records[key]
            if is_unlinked and _with_link(memory.content, name):
                yield {"memoryId": memory.id, "entity": name, "text": one_line(opening, 200)}


def _with_link(content: str, name: str) -> str | None:
    """None if it is linked already, or named only in code or as a part of a longer name."""
    if entity_key(name) in map(entity_key, wiki_links(content)):
        return None
    prose = _CODE_OR_LINK.sub(lambda part: "\0" * len(part[0]), content[:_READ])
    alone = rf"(?<![\w./@-]){re.escape(name)}(?![\w/@(-]|\.\w| [A-Z][a-z])"
    for match in re.finditer(alone, prose, re.ASCII):
        linked = f"{content[: match.start()]}[[{name}]]{content[match.end() :]}"
        if name in wiki_links(linked):
            return linked
    return None
