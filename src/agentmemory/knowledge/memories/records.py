"""The record of something saved on purpose, and of a link between two."""

import math
from datetime import datetime, timedelta
from typing import Literal

from pydantic import Field

from agentmemory.knowledge.deliberate import forbidding_tags
from agentmemory.knowledge.mentions import Entity, entity_tags, mentioned
from agentmemory.store.record import Document, Entry, Record, State, Timestamp, short_hash

MemoryType = Literal["pattern", "preference", "architecture", "bug", "workflow", "fact", "task"]
Tier = Literal["core", "recall", "archival"]
Confidence = Literal["verified", "experimental", "hypothesis"]
RelationType = Literal["supersedes", "extends", "derives", "contradicts", "related"]

# Context asks for these few on every call, and a tag finds them without reading the rest.
CORE_TAG = "memory:core"
LASTING_TAG = "memory:lasting"
# A saved brief only quotes other records, so it names nothing of its own.
BRIEF_SOURCE = "meeting brief"

# Days of disuse that halve a memory's freshness.
_HALF_LIVES = {"preference": 720, "architecture": 365, "bug": 120, "task": 14}
_USUAL_HALF_LIFE = 240
_GRACE_DAYS = 7
# A faded memory yields to a live one that fits as well, but never to one that fits badly.
_FADED_WEIGHT = 0.75
_TIER_WEIGHTS = {"core": 1.1, "archival": 0.8}
_CONFIDENCE_WEIGHTS = {"verified": 1.05, "experimental": 0.95, "hypothesis": 0.85}


def content_tag(content: str) -> str:
    """Equal for texts that differ only in spacing. Case counts: it does in code and paths."""
    return "content:" + short_hash(" ".join(content.split()))


def concept_tag(concept: str) -> str:
    return "concept:" + short_hash(concept.casefold())


def origin_tag(source: str) -> str:
    """Carried by memories with this `source`, except those last stored by release 0.1.0."""
    return "origin:" + short_hash(source)


class Memory(Record):
    kind = "memory"
    namespace = "mem:memories"

    created_at: Timestamp
    updated_at: Timestamp
    type: str = "fact"
    title: str
    content: str
    project: str | None = None
    # The git branch that was checked out where it was saved.
    branch: str | None = None
    concepts: list[str] = Field(default_factory=list)
    files: list[str] = Field(default_factory=list)
    session_ids: list[str] = Field(default_factory=list)
    source_observation_ids: list[str] | None = None
    # Records it was drawn from, such as an investigation. Forgetting one forgets it too.
    source_ids: list[str] | None = None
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
    source: str | None = None
    # Saved on purpose, not imported or derived. Only such a record can be a rule.
    deliberate: bool | None = None
    # Node's own files may hold a number here.
    confidence: str | float | None = None
    when: str | None = None
    when_not: str | None = None
    confirmed_at: Timestamp | None = None
    tier: str = "recall"
    # Set when upkeep, and not a person, moved it to the archival tier.
    faded_at: Timestamp | None = None
    uses: int = 0
    last_used_at: Timestamp | None = None
    # Memories that look like a conflict or a duplicate, and were judged to be neither.
    compatible_with: list[str] | None = None

    @property
    def known_true_at(self) -> datetime:
        return max(self.created_at, self.confirmed_at or self.created_at)

    @property
    def last_touched(self) -> datetime:
        return max(self.known_true_at, self.last_used_at or self.created_at)

    def freshness(self, now: datetime) -> float:
        """From 1 towards 0 as it goes unused. One use restores it, and each slows the fall."""
        idle_days = (now - self.last_touched) / timedelta(days=1) - _GRACE_DAYS
        if self.tier == "core" or idle_days <= 0:
            return 1.0
        practice = 1 + math.log1p(max(self.uses + self.reinforcements, 0))
        return math.pow(0.5, idle_days / (_HALF_LIVES.get(self.type, _USUAL_HALF_LIFE) * practice))

    def weight(self, now: datetime) -> float:
        return (
            (_FADED_WEIGHT + (1 - _FADED_WEIGHT) * self.freshness(now))
            * _TIER_WEIGHTS.get(self.tier, 1)
            * _CONFIDENCE_WEIGHTS.get(str(self.confidence), 1)
        )

    def entities(self) -> list[Entity]:
        return [] if self.source == BRIEF_SOURCE else mentioned(self.content, self.files)

    def entry(self) -> Entry:
        state = State.ARCHIVED if self.tier == "archival" else State.CURRENT
        # Forgetting a memory takes its earlier wordings with it.
        later = [self.superseded_by] if self.evolved and self.superseded_by else []
        return Entry(
            time=self.created_at,
            project=self.project,
            type=self.type,
            status=self.tier,
            rank=self.strength,
            state=state if self.is_latest else State.RETIRED,
            expires_at=self.forget_after,
            tags=[
                content_tag(self.content),
                *([origin_tag(self.source)] if self.source else []),
                *([CORE_TAG] if self.tier == "core" else []),
                *([LASTING_TAG] if self.type == "preference" or self.strength > 7 else []),
                *(f"file:{path}" for path in self.files),
                *map(concept_tag, self.concepts),
                *entity_tags(self.entities()),
                *forbidding_tags(self.content, deliberate=self.deliberate),
            ],
            sources=[*later, *(self.source_ids or ())],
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
    # Why extraction took two memories to contradict each other.
    reason: str | None = None
    project: str | None = None

    def entry(self) -> Entry:
        return Entry(
            time=self.created_at,
            project=self.project,
            type=self.type,
            sources=[self.source_id, self.target_id],
        )
