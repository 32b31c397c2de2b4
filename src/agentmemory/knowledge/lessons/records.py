"""The stored shape of a lesson."""

import hashlib
from datetime import datetime, timedelta
from typing import Self

from pydantic import Field

from agentmemory.common.text import one_line
from agentmemory.knowledge.deliberate import forbidding_tags
from agentmemory.store.record import Document, Entry, Record, State, Timestamp

_LOWEST_CONFIDENCE = 0.05
FADED = 0.1


class Lesson(Record):
    kind = "lesson"
    namespace = "mem:lessons"
    shared = True

    content: str
    context: str = ""
    confidence: float = 0.5
    reinforcements: int = 0
    source: str = "manual"
    source_ids: list[str] = Field(default_factory=list)
    project: str | None = None
    tags: list[str] = Field(default_factory=list)
    created_at: Timestamp
    updated_at: Timestamp
    last_reinforced_at: Timestamp | None = None
    last_decayed_at: Timestamp | None = None
    decay_rate: float = 0.05
    # Faded out of lists, search and context. Saving or strengthening it brings it back.
    deleted: bool | None = None
    # Saved on purpose, not imported or derived. Only such a record can be a rule.
    deliberate: bool | None = None

    def entry(self) -> Entry:
        return Entry(
            time=self.created_at,
            project=self.project,
            type=self.source,
            rank=self.confidence,
            state=State.RETIRED if self.deleted else State.CURRENT,
            tags=[
                f"lesson:{text_hash(self.content)}",
                *forbidding_tags(self.content, deliberate=self.deliberate),
            ],
            sources=self.source_ids,
        )

    def document(self) -> Document:
        text = f"{self.content}\n{self.context}".strip()
        return Document(title=one_line(self.content, 80), text=text, concepts=self.tags)

    def strengthened(self, now: datetime) -> Self:
        confidence = self.confidence + 0.1 * (1 - self.confidence)
        return self.changed(
            confidence=round(confidence, 6),
            reinforcements=self.reinforcements + 1,
            last_reinforced_at=now,
            last_decayed_at=None,
            updated_at=now,
            deleted=None,
        )

    def decayed(self, now: datetime) -> Self | None:
        """Return None until a week has passed since it last changed."""
        since = self.last_decayed_at or self.last_reinforced_at or self.created_at
        weeks = (now - since) / timedelta(weeks=1)
        if weeks < 1 or self.confidence <= _LOWEST_CONFIDENCE:
            return None
        confidence = round(max(_LOWEST_CONFIDENCE, self.confidence - self.decay_rate * weeks), 3)
        faded = confidence <= FADED and not self.reinforcements
        return self.changed(
            confidence=confidence, last_decayed_at=now, updated_at=now, deleted=faded or None
        )


def text_hash(content: str) -> str:
    return hashlib.sha256(content.strip().lower().encode()).hexdigest()[:16]
