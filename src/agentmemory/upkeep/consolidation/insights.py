"""Insights: what several memories and lessons on one subject say together."""

from collections import defaultdict
from contextlib import suppress

from pydantic import Field

from agentmemory.common.text import one_line
from agentmemory.core.inputs import Name, ProjectInput
from agentmemory.core.jobs import job
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.derived import BY_MODEL, COUNTED, Insight
from agentmemory.knowledge.lessons.records import Lesson
from agentmemory.knowledge.memories.records import Memory
from agentmemory.knowledge.mentions import entity_key, mentioned
from agentmemory.knowledge.slots.reflection import ReflectInput, slot_reflect
from agentmemory.store.query import Query
from agentmemory.store.record import Model, short_hash
from agentmemory.upkeep.consolidation.habits import certainty
from agentmemory.upkeep.consolidation.saving import known_like, save_derived
from agentmemory.upkeep.llm.gateway import ATTEMPTS, CapReachedError, Line, ask, is_on

_READ = 1000
_SMALLEST_CLUSTER = 3
_MOST_SOURCES = 8

_INSTRUCTIONS = """These notes share a subject. State the one rule or pattern that they show \
together and that none states alone.
Reply as {"title": "at most eight words", "content": "one or two sentences"}."""


class _Drawn(Model):
    title: Line
    content: Line


class InsightsInput(ProjectInput):
    session_id: Name | None = Field(None, description="Note this session in the slots instead.")
    max_observations: int = Field(50, ge=1, le=200, description="With sessionId: how many to read.")
    max_clusters: int = Field(10, ge=1, le=20, description="The most subjects to consider.")


@operation("POST /reflect", effect="write", tools=["memory_reflect"])
def reflect(call: Call, request: InsightsInput) -> Body:
    """Group memories and lessons that share a subject into insights; or, given a sessionId, note
    that session's to-dos and files in the slots. Use it after a stretch of work."""
    if request.session_id:
        fields = request.model_dump(include={"session_id", "max_observations"})
        return slot_reflect(call, ReflectInput(**fields))
    drafts, by_model = _drafts(call, request.project), call.settings.consolidation_enabled
    created, reinforced, insights = 0, 0, []
    with call.write() as transaction:
        for draft in drafts[: request.max_clusters]:
            known = known_like(call, draft)
            if known and set(known.source_ids) == set(draft.source_ids):
                insights.append(known)
            elif kept := save_derived(
                call, draft.changed(reinforcements=known.reinforcements + 1) if known else draft
            ):
                created, reinforced = created + (known is None), reinforced + (known is not None)
                insights.append(kept)
                if is_on(call, by_model):
                    transaction.enqueue(draw_insight.__name__, kept.id)
    return ok(
        newInsights=created,
        reinforced=reinforced,
        clustersProcessed=len(insights),
        clustersSkipped=len(drafts) - len(insights),
        usedFallback=not is_on(call, by_model),
        insights=insights,
    )


@job(lane="llm", attempts=ATTEMPTS)
def draw_insight(call: Call, insight_id: str) -> None:
    """Replace the list of what the sources say with what follows from them."""
    insight = call.records.get(Insight, insight_id)
    if insight is None or not is_on(call, call.settings.consolidation_enabled):
        return
    sources = Query(ids=insight.source_ids)
    notes = _notes(call, sources)
    material = [one_line(note.content, 600) for note in notes]
    with suppress(CapReachedError):
        reply = ask(call, "consolidation", _INSTRUCTIONS, material, _Drawn)
        with call.write(durable=False) as transaction:
            if reply and call.records.get(Insight, insight_id) == insight:
                drawn = insight.changed(title=reply.title, content=reply.content, method=BY_MODEL)
                transaction.put(drawn)


def _notes(call: Call, query: Query) -> list[Memory | Lesson]:
    return [*call.records.find(Memory, query), *call.records.find(Lesson, query)]


def _drafts(call: Call, project: str | None) -> list[Insight]:
    """One for each subject that enough notes share, the largest first. A note joins one only."""
    query = Query(project=project, limit=_READ)
    isolated = call.settings.agent_scope == "isolated"
    clusters: dict[tuple[str | None, str | None, str], list[Memory | Lesson]] = defaultdict(list)
    spellings: dict[str, str] = {}
    for note in _notes(call, query):
        if isinstance(note, Memory):
            names = [*note.concepts, *(entity.name for entity in note.entities())]
        else:
            names = [*note.tags, *(entity.name for entity in mentioned(note.content))]
        subjects = {entity_key(name): name for name in names}
        spellings |= subjects
        for key in subjects:
            clusters[note.project, note.agent_id if isolated else None, key].append(note)
    drafts, taken = [], set()
    for (_, _, key), cluster in sorted(clusters.items(), key=lambda pair: -len(pair[1])):
        free = [note for note in cluster if note.id not in taken]
        if len(free) >= _SMALLEST_CLUSTER:
            taken |= {note.id for note in free}
            drafts.append(_draft(call, spellings[key], free[:_MOST_SOURCES]))
    return drafts


def _draft(call: Call, subject: str, notes: list[Memory | Lesson]) -> Insight:
    agents = {note.agent_id for note in notes}
    return Insight(
        id="",
        method=COUNTED,
        topic=short_hash(entity_key(subject)),
        project=notes[0].project,
        agent_id=agents.pop() if len(agents) == 1 else None,
        created_at=call.now,
        last_seen_at=max(note.created_at for note in notes),
        title=f"{len(notes)} notes on {one_line(subject, 80)}",
        content="; ".join(one_line(note.content, 120).rstrip(".") for note in notes) + ".",
        confidence=certainty(len(notes)),
        source_concept_cluster=[subject],
        tags=[subject],
        source_memory_ids=[note.id for note in notes if isinstance(note, Memory)],
        source_lesson_ids=[note.id for note in notes if isinstance(note, Lesson)],
    )
