"""The store as a vault of Markdown pages. The same records always give the same bytes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from pydantic import Field

from agentmemory.common.text import one_line
from agentmemory.core.inputs import ProjectInput
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.facts.records import DISTINCT, Fact
from agentmemory.knowledge.memories.records import Memory
from agentmemory.knowledge.mentions import Entity
from agentmemory.store.query import ALL_STATES, SEARCHABLE, Query
from agentmemory.store.record import Model
from agentmemory.transfer.markdown.journal import journal_days
from agentmemory.transfer.markdown.names import INDEX, JOURNAL, entity_path, memory_path, wiki_link
from agentmemory.transfer.markdown.page import generated_page, memory_page


class VaultFile(Model):
    path: str
    text: str
    # For a memory's page: the ids of all its versions.
    ids: list[str] = Field([])


class ExportInput(ProjectInput):
    pages: dict[str, str] = Field(
        {}, description="The path of each page that a folder already has, by memory id."
    )


@dataclass(slots=True)
class _EntityPage:
    entity: Entity
    facts: list[str] = field(default_factory=list)
    memories: list[str] = field(default_factory=list)

    @property
    def link(self) -> str:
        return wiki_link(entity_path(self.entity), self.entity.name)


@operation(
    "POST /markdown/export", effect="read", tools=["memory_markdown_export"], tool_list="all"
)
def markdown_export(call: Call, request: ExportInput) -> Body:
    """Return the files of a Markdown vault: a page for each memory and entity, a daily journal and
    an index. `unknownIds` names those of `pages` that this store never held. Use it to write
    a small project's memory out as files."""
    unknown = [
        memory_id
        for memory_id in request.pages
        if not (call.records.get(Memory, memory_id) or call.records.forgotten_at(Memory, memory_id))
    ]
    return ok(files=list(_files(call, request)), unknownIds=unknown)


def _files(call: Call, request: ExportInput) -> Iterator[VaultFile]:
    entities: dict[str, _EntityPage] = {}
    saved: list[tuple[Memory, str]] = []

    def page_of(entity: Entity) -> _EntityPage:
        return entities.setdefault(entity.key, _EntityPage(entity))

    current = call.records.stream(Memory, Query(project=request.project, states=SEARCHABLE))
    lineages = [_versions(call, memory) for memory in current]
    for versions in sorted(
        lineages, key=lambda each: (each[-1].created_at, each[-1].title, each[-1].id)
    ):
        memory, ids = versions[0], [each.id for each in versions]
        # A page stays where its owner put it.
        placed = (request.pages[each].removesuffix(".md") for each in ids if each in request.pages)
        path = next(placed, memory_path(versions[-1]))
        link = wiki_link(path, memory.title)
        mentioned = [page_of(entity) for entity in memory.entities()]
        for page in mentioned:
            page.memories.append(link)
        saved.append((versions[-1], link))
        text = memory_page(memory, [page.link for page in mentioned])
        yield VaultFile(path=f"{path}.md", text=text, ids=ids)

    periods = Query(project=request.project, statuses=[DISTINCT], states=ALL_STATES, order="oldest")
    for fact in call.records.stream(Fact, periods):
        page_of(fact.entities()[0]).facts.append(_fact_line(fact))
    for page in entities.values():
        body = _body(page.entity.name, {"Facts": page.facts, "Memories": page.memories})
        text = generated_page(body, type=page.entity.type, aliases=[page.entity.name])
        yield VaultFile(path=f"{entity_path(page.entity)}.md", text=text)

    days = journal_days(call, request.project, saved)
    for day, parts in days.items():
        yield VaultFile(path=f"{JOURNAL}/{day}.md", text=generated_page(_body(day, parts)))

    contents: defaultdict[str, list[str]] = defaultdict(list)
    for memory, link in sorted(saved, key=lambda pair: pair[0].project or ""):
        contents[f"Memories of {memory.project}" if memory.project else "Memories"].append(link)
    contents["Entities"] = [entities[key].link for key in sorted(entities)]
    contents["Journal"] = [wiki_link(f"{JOURNAL}/{day}", day) for day in sorted(days)]
    yield VaultFile(path=f"{INDEX}.md", text=generated_page(_body("Memory", contents)))


def _versions(call: Call, memory: Memory) -> list[Memory]:
    """A memory and its earlier wordings, newest first."""
    versions = {memory.id: memory}
    while memory.parent_id and memory.parent_id not in versions:
        parent = call.records.get(Memory, memory.parent_id)
        if not (parent and parent.evolved and parent.superseded_by == memory.id):
            break
        memory = versions[parent.id] = parent
    return list(versions.values())


def _fact_line(fact: Fact) -> str:
    period = f"from {fact.valid_from:%Y-%m-%d}"
    if fact.valid_to:
        period += f" to {fact.valid_to:%Y-%m-%d}"
    details = ", ".join(filter(None, (period, fact.project, fact.source)))
    return one_line(f"{fact.predicate}: {fact.object} ({details})", 4000)


def _body(title: str, parts: dict[str, list[str]]) -> str:
    lists = (
        f"## {one_line(heading, 200)}\n\n" + "\n".join(f"- {line}" for line in lines)
        for heading, lines in parts.items()
        if lines
    )
    return "\n\n".join([f"# {one_line(title, 200)}", *lists])
