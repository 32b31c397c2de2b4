"""Saving, finding and fading lessons, and putting them in context."""

from dataclasses import replace
from datetime import timedelta

from pydantic import AliasChoices, Field

from agentmemory.common.errors import ConflictError
from agentmemory.common.text import shorten
from agentmemory.core.budget import Item, Section, bullet
from agentmemory.core.editing import EditInput
from agentmemory.core.extension_points import context_section
from agentmemory.core.forgetting import erase
from agentmemory.core.inputs import (
    ContextInput,
    Fraction,
    Input,
    Limit,
    Name,
    OptionalText,
    ProjectInput,
    QueryText,
    StringList,
    Text,
)
from agentmemory.core.jobs import job
from agentmemory.core.operations import Body, Reply, ok, operation
from agentmemory.core.paging import PageInput, page
from agentmemory.core.workspace import Call
from agentmemory.knowledge.deliberate import about_saved
from agentmemory.knowledge.lessons.records import FADED, Lesson, text_hash
from agentmemory.search.service import find
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import State, short_hash
from agentmemory.store.slices import slices

_OWN_PROJECT_BOOST = 1.5
_IN_CONTEXT = 10
_MOST_COMPARED = 30


class SaveLessonInput(ProjectInput):
    content: Text = Field(description="The lesson, as one rule of thumb.")
    context: OptionalText = Field("", description="When it applies, or how it was learned.")
    confidence: Fraction = 0.5
    tags: StringList = Field([])


@operation(
    "POST /lessons", effect="write", status=201, tools=["memory_lesson_save"], tool_list="core"
)
def lesson_save(call: Call, request: SaveLessonInput) -> Reply:
    """Save a lesson: what worked or what to avoid. Use it after a mistake or a correction from
    the user. Saving the same lesson again strengthens it; unused lessons fade."""
    fingerprint, place = text_hash(request.content), (request.project, call.private_owner)
    with call.write() as transaction:
        if known := _with_text(call, request.content, *place):
            known = known.strengthened(call.now).changed(
                context=request.context.strip() or known.context,
                tags=list(dict.fromkeys(known.tags + request.tags)),
                deliberate=True,
            )
            return Reply(
                ok(action="strengthened", lesson=transaction.put(known), **about_saved(call, known))
            )
        # Clients know the id as a hash of the text. The same text elsewhere needs another, and
        # so does one that a lesson had before it was edited.
        candidates = (
            fingerprint,
            short_hash(fingerprint, *place),
            short_hash(fingerprint, str(call.now)),
        )
        ids = (f"lsn_{each}" for each in candidates)
        lesson = Lesson(
            id=next(each for each in ids if not call.workspace.store.records.get(Lesson, each)),
            content=request.content.strip(),
            context=request.context,
            confidence=request.confidence,
            project=request.project,
            agent_id=call.private_owner,
            tags=request.tags,
            deliberate=True,
            created_at=call.now,
            updated_at=call.now,
        )
        return Reply(
            ok(action="created", lesson=transaction.put(lesson), **about_saved(call, lesson)), 201
        )


def _with_text(call: Call, text: str, project: str | None, owner: str | None) -> Lesson | None:
    same_text = Query(tags=[f"lesson:{text_hash(text)}"], states=ALL_STATES)
    lessons = call.workspace.store.records.find(Lesson, same_text)
    return next(
        (each for each in lessons if (each.project, each.agent_id) == (project, owner)), None
    )


class LessonsInput(PageInput):
    source: Name | None = Field(None, description="manual, crystal or consolidation.")
    min_confidence: Fraction = 0
    include_faded: bool = Field(False, description="Also list lessons that decayed away.")


@operation("GET /lessons", effect="read", tools=["memory_lessons"])
def lesson_list(call: Call, request: LessonsInput) -> Body:
    """List lessons, most trusted first. Use it to review what has been learned in a project."""
    query = Query(
        types=[request.source] if request.source else None,
        min_rank=request.min_confidence,
        states=ALL_STATES if request.include_faded else [State.CURRENT],
        order="highest",
    )
    return page(call, "lessons", Lesson, request, query)


class SearchLessonsInput(ProjectInput):
    query: QueryText = Field(description="What you are about to do, in a few words.")
    min_confidence: Fraction = FADED
    limit: Limit = 10


@operation(
    "POST /lessons/search", effect="read", tools=["memory_lesson_recall", "memory_lesson_search"]
)
def lesson_search(call: Call, request: SearchLessonsInput) -> Body:
    """Search lessons. Use it before a task that may have gone wrong before."""
    found = search_lessons(
        call, request.query, request.project, request.min_confidence, request.limit
    )
    return ok(lessons=[{**lesson.to_json(), "score": score} for lesson, score in found])


def search_lessons(
    call: Call, text: str, project: str | None, min_confidence: float = FADED, limit: int = 10
) -> list[tuple[Lesson, float]]:
    """Score by confidence and relevance, less about 1% for each day since it was confirmed."""
    scope = Query(project=project, min_rank=min_confidence)
    if not call.records.seqs(Lesson, replace(scope, limit=1)):
        return []
    hits = find(call, text, scope, kinds=[Lesson], limit=max(limit, _MOST_COMPARED))
    scored = []
    for hit in hits:
        lesson = hit.record
        assert isinstance(lesson, Lesson)
        days = max((call.now - (lesson.last_reinforced_at or lesson.created_at)).days, 0)
        score = lesson.confidence * hit.score / hits[0].score / (1 + 0.01 * days)
        scored.append((lesson, round(score, 4)))
    return sorted(scored, key=lambda pair: -pair[1])[:limit]


class LessonInput(Input):
    lesson_id: Name = Field(validation_alias=AliasChoices("lessonId", "id"))


class UpdateLessonInput(LessonInput, EditInput):
    content: Text | None = None
    context: OptionalText | None = Field(None, description="When it applies; blank for always.")
    tags: StringList | None = Field(None, description="Replaces the old list.")


@operation("POST /lessons/update", effect="write")
def lesson_update(call: Call, request: UpdateLessonInput) -> Body:
    """Reword a lesson, or change when it applies. It keeps its id and confidence, and the old
    text stays in history."""
    fields = request.model_dump(include={"content", "context", "tags"}, exclude_none=True)
    with call.write() as transaction:
        old = call.records.require(Lesson, request.lesson_id)
        request.refuse_if_changed("The lesson", old.updated_at)
        lesson = old.changed(**fields, deliberate=True, updated_at=call.now)
        twin = _with_text(call, lesson.content, lesson.project, lesson.agent_id)
        if request.content and twin and twin.id != lesson.id:
            raise ConflictError("content: another lesson says that already. Strengthen it instead.")
        return ok(lesson=transaction.put(lesson), **about_saved(call, lesson))


@operation("POST /lessons/strengthen", effect="write")
def lesson_strengthen(call: Call, request: LessonInput) -> Body:
    """Raise a lesson's confidence by a tenth of what it lacks, and restart its decay."""
    with call.write() as transaction:
        lesson = call.records.require(Lesson, request.lesson_id)
        return ok(lesson=transaction.put(lesson.strengthened(call.now)))


@operation("POST /lessons/delete", effect="delete", tools=["memory_lesson_delete"], tool_list="all")
def lesson_delete(call: Call, request: LessonInput) -> Body:
    """Delete a lesson for good. Use it when one turns out to be wrong."""
    lesson = call.records.require(Lesson, request.lesson_id)
    deleted = len(erase(call, [lesson]).named)
    return ok(deleted=deleted, lesson={**lesson.to_json(), "deleted": True})


@job(every=timedelta(days=1))
def lesson_decay(call: Call, key: str) -> None:
    for seqs in slices(call.records.seqs(Lesson)):
        with call.write(durable=False) as transaction:
            for lesson in call.records.find(Lesson, Query(seqs=seqs)):
                if decayed := lesson.decayed(call.now):
                    transaction.put(decayed)


@context_section(order=40, for_subagents=True)
def _lessons(call: Call, request: ContextInput) -> Section:
    query = Query(project=request.project, order="highest", limit=5 * _IN_CONTEXT)
    lessons = sorted(
        call.records.find(Lesson, query),
        key=lambda lesson: -lesson.confidence * (_OWN_PROJECT_BOOST if lesson.project else 1),
    )
    items = []
    for lesson in lessons[:_IN_CONTEXT]:
        confirmed = lesson.last_reinforced_at or lesson.created_at
        source = f"{confirmed:%Y-%m-%d}{call.byline(lesson)}"
        note = f" (confidence {lesson.confidence:.0%}, {source}) [{lesson.id}]"
        text = lesson.content + (f" Context: {lesson.context}" if lesson.context else "")
        full, brief = bullet(shorten(text, 400)), bullet(shorten(lesson.content, 160))
        items.append(Item(lesson.id, full + note, brief + note, gist=lesson.content))
    return Section(
        "Lessons", items, share=0.15, more=call.records.count(Lesson, query) - len(items)
    )
