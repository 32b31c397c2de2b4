"""Search hits in the shapes that clients of the Node server read."""

from collections.abc import Sequence
from typing import Literal

from pydantic_core import to_json

from agentmemory.capture.records import Observation
from agentmemory.common.clock import from_millis, to_iso
from agentmemory.common.text import count_tokens, shorten
from agentmemory.core.operations import Body
from agentmemory.knowledge.lessons.records import Lesson
from agentmemory.knowledge.memories.records import Memory
from agentmemory.knowledge.memories.staleness import Staleness
from agentmemory.search.service import Hit
from agentmemory.search.text.passages import PASSAGE_LENGTH
from agentmemory.store.record import Document, Record
from agentmemory.store.results import Keywords

Format = Literal["full", "compact", "narrative"]


def as_observation(record: Record, document: Document, line: Keywords) -> Body:
    """Clients know one shape of hit, so every kind of record is shown as an observation."""
    if isinstance(record, Observation):
        return record.compressed_form()
    return {
        "id": record.id,
        "sessionId": session_of(line),
        "timestamp": to_iso(from_millis(line.time)),
        "type": _type_of(record),
        "title": document.title,
        "facts": [document.text],
        "narrative": document.text,
        "concepts": list(document.concepts),
        "files": list(document.files),
        "importance": document.importance,
        **_present(project=line.project or None, agentId=record.agent_id, author=record.author),
    }


def session_of(line: Keywords) -> str:
    return line.session or line.kind


def describe(hit: Hit, shape: Format, stale: Staleness | None, *, explain: bool) -> Body:
    record, line = hit.record, hit.line
    item: Body
    if shape == "full":
        item = {"observation": as_observation(record, hit.document, line)}
    else:
        item = {
            "obsId": record.id,
            "title": hit.document.title,
            "timestamp": to_iso(from_millis(line.time)),
        }
        item |= (
            {"type": _type_of(record)} if shape == "compact" else {"narrative": hit.document.text}
        )
    if isinstance(record, Memory):
        item |= _present(confidence=record.confidence, when=record.when, whenNot=record.when_not)
    return item | _present(
        kind=record.kind,
        author=record.author,
        sessionId=session_of(line),
        score=round(hit.score, 4),
        passage=hit.passage(),
        repeats=hit.repeats or None,
        stale=stale,
        explain=_explanation(hit) if explain else None,
    )


def brief_lesson(lesson: Lesson, score: float) -> Body:
    return _present(
        lessonId=lesson.id,
        content=shorten(lesson.content, PASSAGE_LENGTH),
        confidence=lesson.confidence,
        score=score,
        createdAt=to_iso(lesson.created_at),
        project=lesson.project,
        tags=lesson.tags,
        author=lesson.author,
    )


def within_budget(items: Sequence[Body], budget: int | None) -> tuple[list[Body], int]:
    """The leading items that fit, and the tokens they take. Stories get what the hits leave."""
    if budget is None:
        return list(items), sum(map(_tokens, items))
    kept, used = [], 0
    for item in items:
        bare = {name: value for name, value in item.items() if name != "story"}
        if used + (cost := _tokens(bare)) > budget:
            break
        kept.append(bare)
        used += cost
    for place, bare in enumerate(kept):
        extra = _tokens(items[place]) - _tokens(bare)
        if used + extra <= budget:
            kept[place], used = items[place], used + extra
    return kept, used


def _tokens(item: Body) -> int:
    return count_tokens(to_json(item, by_alias=True).decode())


def _type_of(record: Record) -> str:
    return record.type if isinstance(record, Observation) else "decision"


def _explanation(hit: Hit) -> Body:
    total = sum(hit.signals.values())
    held = set(hit.line.terms.split())
    return {
        "signals": {name: round(value / total, 3) for name, value in hit.signals.items()},
        "weight": round(hit.weight, 3),
        "terms": [term for term in hit.terms if term in held],
    }


def _present(**fields: object) -> Body:
    return {name: value for name, value in fields.items() if value is not None}
