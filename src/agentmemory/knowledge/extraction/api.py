"""Extracting from prose on request, and the registry of the figures that were found."""

from typing import Literal

from pydantic import AliasChoices, Field

from agentmemory.core.inputs import Name, ProjectInput
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.paging import PageInput
from agentmemory.core.workspace import Call
from agentmemory.knowledge.entities.records import FIGURES_TAG, Reading
from agentmemory.knowledge.extraction.prose import Passage, distinct, read_passages
from agentmemory.knowledge.extraction.storing import (
    Prose,
    conflicts_of,
    known_names,
    reading_of,
    send_to_review,
)
from agentmemory.knowledge.memories.api import TrustInput, title_from
from agentmemory.knowledge.memories.classification import memory_type
from agentmemory.knowledge.memories.records import Confidence, Memory, Tier, content_tag
from agentmemory.knowledge.mentions import entity_key
from agentmemory.store.query import ALL_STATES, SEARCHABLE, Query
from agentmemory.store.record import new_id
from agentmemory.store.slices import slices

_STRENGTH = 5
_READINGS_LISTED = 5000


class ExtractInput(ProjectInput, TrustInput):
    text: Prose = Field(
        validation_alias=AliasChoices("text", "content"),
        description="Prose in English, Korean, Chinese or Japanese.",
    )
    dry_run: bool = Field(False, description="Report, and store nothing.")
    confidence: Confidence = "experimental"
    tier: Tier = Field("archival", description="archival is searchable, and in no context.")


@operation("POST /extract", effect="write", tools=["memory_extract"], tool_list="all")
def extract(call: Call, request: ExtractInput) -> Body:
    """Find the people, organizations, places, figures and dates in prose, and keep each sentence
    that has one as a memory. Use it on minutes, mail or an article, never on a tool's output.
    What conflicts with an earlier memory goes to review."""
    every = read_passages(request.text, known_names(call, request.project))
    passages = list({each.text: each for each in every if each.says_something}.values())
    stored = _already_stored(call, request, passages)
    new = [(_memory(call, request, each), each) for each in passages if each.text not in stored]
    conflicts = conflicts_of(call, new)
    if not request.dry_run:
        again = [(stored[each.text], each) for each in passages if each.text in stored]
        _store(call, new, again)
        for part in slices(conflicts):
            with call.write():
                for pair in part:
                    send_to_review(call, pair)
    ids = {} if request.dry_run else {passage.text: memory.id for memory, passage in new}
    ids |= {text: memory.id for text, memory in stored.items()}
    return ok(
        dryRun=request.dry_run,
        entities=distinct(entity for each in passages for entity in each.named),
        facts=[claim for each in passages for claim in each.claims],
        figures=[figure for each in passages for figure in each.figures],
        memories=[
            {"content": each.text, "new": each.text not in stored}
            | ({"id": ids[each.text]} if each.text in ids else {})
            for each in passages
        ],
        conflicts=[
            {"reason": pair.reason, "texts": [pair.older.content, pair.newer.content]}
            | ({} if request.dry_run else {"ids": [pair.older.id, pair.newer.id]})
            for pair in conflicts
        ],
        skipped=sum(not each.says_something for each in every),
    )


def _already_stored(
    call: Call, request: ExtractInput, passages: list[Passage]
) -> dict[str, Memory]:
    """By text. One that was replaced counts, so that reading a text again does not revive it."""
    same = Query(tags=[content_tag(each.text) for each in passages], states=ALL_STATES)
    texts = {each.text for each in passages}
    return {
        each.content: each
        for each in call.records.find(Memory, same)
        if each.content in texts
        and (each.project, each.agent_id) == (request.project, call.agent_id)
    }


def _memory(call: Call, request: ExtractInput, passage: Passage) -> Memory:
    return Memory(
        id=new_id("mem", call.now),
        agent_id=call.agent_id,
        created_at=call.now,
        updated_at=call.now,
        type=memory_type(passage.text),
        title=title_from(passage.text),
        content=passage.text,
        project=request.project,
        strength=_STRENGTH,
    ).changed(**request.trust_fields())


def _store(
    call: Call, new: list[tuple[Memory, Passage]], again: list[tuple[Memory, Passage]]
) -> None:
    fresh = {memory.id for memory, _ in new}
    for part in slices([*new, *again]):
        with call.write() as transaction:
            for memory, passage in part:
                if memory.id in fresh:
                    transaction.put(memory)
                if call.records.get(Memory, memory.id):
                    transaction.put(reading_of(memory, passage), minor=True)


class FiguresInput(PageInput):
    type: Literal["date", "money", "percent", "quantity"] | None = None
    entity: Name | None = Field(None, description="Only figures stated beside this name.")


@operation("GET /figures", effect="read", tools=["memory_figures"], tool_list="all")
def figure_list(call: Call, request: FiguresInput) -> Body:
    """List the dates, sums, percentages and quantities that extraction found, newest first, each
    with its sentence and source. Use it to look up a number."""
    query = Query(project=request.project, tags=[FIGURES_TAG], limit=_READINGS_LISTED)
    readings = call.records.find(Reading, query)
    if request.entity:
        key = entity_key(request.entity)
        readings = [each for each in readings if any(one.key == key for one in each.named)]
    current = Query(ids=[each.memory_id for each in readings], states=SEARCHABLE)
    memories = {each.id: each for each in call.records.find(Memory, current)}
    found = [
        (figure, reading, memories[reading.memory_id])
        for reading in readings
        for figure in reading.figures
        if reading.memory_id in memories and request.type in (None, figure.type)
    ]
    figures = [
        figure.to_json()
        | memory.model_dump(mode="json", include={"content", "source"}, exclude_none=True)
        | {"memoryId": memory.id, "entities": [each.name for each in reading.named]}
        for figure, reading, memory in found[request.offset :][: request.limit]
    ]
    return ok(figures=figures, total=len(found), limit=request.limit, offset=request.offset)
