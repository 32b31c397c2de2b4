"""The record of something saved on purpose, and of a link between two."""

from typing import Literal

from pydantic import Field

from agentmemory.core.text import digest
from agentmemory.store.record import Document, Entry, Record, State, Timestamp

MemoryType = Literal["pattern", "preference", "architecture", "bug", "workflow", "fact"]
RelationType = Literal["supersedes", "extends", "derives", "contradicts", "related"]


def content_tag(content: str) -> str:
    """Equal for texts that differ only in spacing. Case counts: it does in code and paths."""
    return "content:" + digest(" ".join(content.split()))


class Memory(Record):
    kind = "memory"
    namespace = "mem:memories"

    created_at: Timestamp
    updated_at: Timestamp
    type: str = "fact"
    title: str
    content: str
    project: str | None = None
    concepts: list[str] = Field(default_factory=list)
    files: list[str] = Field(default_factory=list)
    session_ids: list[str] = Field(default_factory=list)
    source_observation_ids: list[str] | None = None
    strength: int | float = 7
    reinforcements: int = 0
    version: int = 1
    is_latest: bool = True
    parent_id: str | None = None
    supersedes: list[str] | None = None
    superseded_by: str | None = None
    # Set when `superseded_by` is a rewrite of this memory, not a different one that replaced it.
    evolved: bool | None = None
    related_ids: list[str] | None = None
    forget_after: Timestamp | None = None

    def entry(self) -> Entry:
        return Entry(
            time=self.created_at,
            project=self.project,
            type=self.type,
            rank=self.strength,
            state=State.CURRENT if self.is_latest else State.RETIRED,
            expires_at=self.forget_after,
            tags=[content_tag(self.content), *(f"file:{path}" for path in self.files)],
            # Forgetting a memory takes its earlier wordings with it.
            sources=[self.superseded_by] if self.evolved and self.superseded_by else [],
        )

    def document(self) -> Document:
        return Document(
            title=self.title,
            text=self.content,
            files=self.files,
            concepts=self.concepts,
            importance=self.strength,
        )


class Relation(Record):
    kind = "relation"
    namespace = "mem:relations"

    type: str
    source_id: str
    target_id: str
    created_at: Timestamp
    confidence: float | None = None
    project: str | None = None

    def entry(self) -> Entry:
        return Entry(
            time=self.created_at,
            project=self.project,
            type=self.type,
            sources=[self.source_id, self.target_id],
        )
