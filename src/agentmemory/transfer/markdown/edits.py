"""Storing pages and notes: new ones as memories, edited ones as new versions."""

from typing import Any, Literal, get_args

from pydantic import Field

from agentmemory.capture.projects.names import project_for
from agentmemory.common.clock import EPOCH
from agentmemory.common.errors import ConflictError, InvalidInputError
from agentmemory.core.inputs import MAX_BATCH, ProjectInput
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.api import is_cut_from_content, successor, supersede, title_from
from agentmemory.knowledge.memories.records import Confidence, Memory, MemoryType, Tier, content_tag
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Model, Record, new_id, short_hash
from agentmemory.store.slices import slices
from agentmemory.transfer.markdown.names import entity_path, wiki_link
from agentmemory.transfer.markdown.page import Editable, Page, memory_page

_CHOICES = {
    "type": get_args(MemoryType),
    "tier": get_args(Tier),
    "confidence": get_args(Confidence),
}


class Outcome(Model):
    result: Literal["created", "updated", "unchanged", "forgotten", "refused"]
    id: str | None = None
    problem: str | None = None
    # The page as it reads now, for an edit that is in the store.
    text: str | None = None


class ImportInput(ProjectInput):
    pages: list[Page] = Field(max_length=MAX_BATCH, description="Vault pages, or loose notes.")


@operation(
    "POST /markdown/import", effect="write", tools=["memory_markdown_import"], tool_list="all"
)
def markdown_import(call: Call, request: ImportInput) -> Body:
    """Store Markdown pages, and return an outcome for each. An edited page becomes a new version,
    unless the store changed the same field meanwhile. A repeat adds nothing, and what was
    forgotten stays so. `project` is for new pages that name none. Use it to save many notes
    at once."""
    outcomes = []
    for pages in slices(request.pages):
        with call.write():
            for page in pages:
                try:
                    outcomes.append(_store(call, page, request.project))
                except (ConflictError, InvalidInputError) as error:
                    outcomes.append(Outcome(result="refused", id=page.id, problem=str(error)))
    return ok(outcomes=outcomes)


def _store(call: Call, page: Page, project: str | None) -> Outcome:
    if page.id and (exported := call.records.get(Memory, page.id)):
        return (
            _edit(call, page, exported)
            if page.is_edited
            else Outcome(result="unchanged", id=page.id)
        )
    if page.is_edited:
        _check_choices(page.values())
    if page.project:
        project = project_for(call, page.project, None)
    if page.id is None and (same := _same_text(call, page.content, project)):
        return _stored("unchanged", same)
    # A note's id follows from its text, which is how a forgotten one is known again.
    identity = short_hash(project, call.agent_id, content_tag(page.content))[:12]
    memory_id = page.id or new_id("mem", EPOCH, identity)
    if call.records.forgotten_at(Memory, memory_id):
        return Outcome(result="forgotten", id=memory_id)
    if taken := call.workspace.store.records.get(Record, memory_id):
        if page.id:
            raise ConflictError(f"another record has the id {taken.id}. Remove the page's id line.")
        return Outcome(result="unchanged", id=memory_id)  # It was moved to another project.
    memory = Memory(
        id=memory_id,
        agent_id=call.agent_id,
        created_at=page.created or call.now,
        updated_at=call.now,
        version=page.version,
        **page.values() | {"project": project, "title": page.title or title_from(page.content)},
    )
    with call.write() as transaction:
        return _stored("created", transaction.put(memory))


def _edit(call: Call, page: Page, exported: Memory) -> Outcome:
    """Merge three ways: the memory as exported, the page, and the memory as it is now."""
    forms = [exported, *(version.record for version in call.records.versions(exported))]
    base = next((m for m in forms if Editable.of(m).fingerprint() == page.checksum), exported)
    latest = _latest(call, exported)
    then, now = Editable.of(base).values(), Editable.of(latest).values()
    changes = {
        name: value for name, value in page.values().items() if value not in (then[name], now[name])
    }
    if not changes:
        return _stored("unchanged", latest)
    if clashes := [name for name in changes if now[name] != then[name]]:
        raise ConflictError(
            f"its {' and '.join(clashes)} changed in the store too, which now holds {latest.id}. "
            "Move the page aside, export again, and repeat the edit."
        )
    _check_choices(changes)
    if changes.get("project"):
        changes["project"] = project_for(call, changes["project"], None)
    # The page showed these two, and whoever edited it let them stand.
    kept = {"tier": latest.tier, "confidence": latest.confidence}
    memory = successor(call, latest).changed(**kept | changes)
    if not memory.title or ("title" not in changes and is_cut_from_content(latest)):
        memory = memory.changed(title=title_from(memory.content))
    return _stored("updated", supersede(call, memory, [latest], evolved=True))


def _latest(call: Call, memory: Memory) -> Memory:
    seen = set()
    while not memory.is_latest:
        seen.add(memory.id)
        following = call.records.get(Memory, memory.superseded_by or "")
        if following is None or following.id in seen:
            raise ConflictError(f"{memory.id} was retired. Remove the id line to save it anew.")
        memory = following
    return memory


def _same_text(call: Call, content: str, project: str | None) -> Memory | None:
    """Retired memories count, or importing an old file again would undo a correction."""
    query = Query(project=project or "", tags=[content_tag(content)], states=ALL_STATES)
    return call.records.first(Memory, query)


def _check_choices(fields: dict[str, Any]) -> None:
    for name, choices in _CHOICES.items():
        if fields.get(name) not in (None, *choices):
            raise InvalidInputError(f"{name}: {fields[name]!r} is not one of {', '.join(choices)}.")


def _stored(result: Literal["created", "updated", "unchanged"], memory: Memory) -> Outcome:
    links = [wiki_link(entity_path(entity), entity.name) for entity in memory.entities()]
    return Outcome(result=result, id=memory.id, text=memory_page(memory, links))
