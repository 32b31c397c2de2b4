"""The records that consolidation makes. Each cites its sources and goes when one is forgotten."""

from datetime import datetime, timedelta

from pydantic import Field

from agentmemory.common.text import one_line
from agentmemory.core.workspace import Call
from agentmemory.knowledge.mentions import Entity, entity_tags, mentioned
from agentmemory.store.query import ALL_STATES, Query, source_tag
from agentmemory.store.record import Document, Entry, Record, State, Timestamp

COUNTED = "counting"
BY_MODEL = "llm"

_HALF_LIFE = timedelta(days=180)


class Derived(Record):
    signed = False

    project: str | None = None
    created_at: Timestamp
    updated_at: Timestamp | None = None
    # COUNTED or BY_MODEL. Absent from records that another server made.
    method: str | None = None
    # What it is about, so that the next run updates it instead of adding another.
    topic: str | None = None
    source_observation_ids: list[str] = Field(default_factory=list)
    source_session_ids: list[str] = Field(default_factory=list)
    source_memory_ids: list[str] = Field(default_factory=list)
    # The time of its latest evidence.
    last_seen_at: Timestamp | None = None
    # Recent sessions no longer bear it out: still searchable, no longer in context.
    lapsed: bool | None = None

    @property
    def text(self) -> str:
        """What it says, fit for context: never the words of a tool's output."""
        raise NotImplementedError

    @property
    def dated(self) -> datetime:
        return self.last_seen_at or self.updated_at or self.created_at

    @property
    def source_ids(self) -> list[str]:
        return [*self.source_observation_ids, *self.source_session_ids, *self.source_memory_ids]

    def entities(self) -> list[Entity]:
        return mentioned(self.text)

    def entry(self) -> Entry:
        return Entry(
            time=self.created_at,
            project=self.project,
            type=self.method,
            rank=getattr(self, "confidence", 0),
            state=State.ARCHIVED if self.lapsed else State.CURRENT,
            tags=[*entity_tags(self.entities()), *([f"topic:{self.topic}"] if self.topic else [])],
            sources=self.source_ids,
        )

    def document(self) -> Document:
        return Document(title=one_line(self.text, 80), text=self.text, importance=7)

    def weight(self, now: datetime) -> float:
        """Just below a memory that someone chose to save, and less as its evidence ages."""
        return 0.7 + 0.25 * float(0.5 ** max((now - self.dated) / _HALF_LIFE, 0))


class Semantic(Derived):
    kind = "semantic"
    namespace = "mem:semantic"

    fact: str
    # Such as the error that a command printed: searchable, and never put in context.
    evidence: str | None = None
    confidence: float = 0.5
    strength: float = 0.5
    access_count: int = 0
    last_accessed_at: Timestamp | None = None

    @property
    def text(self) -> str:
        return self.fact

    def document(self) -> Document:
        text = f"{self.fact}\nIt printed: {self.evidence}" if self.evidence else self.fact
        return Document(title=one_line(self.fact, 80), text=text, importance=7)


class Procedural(Derived):
    kind = "procedural"
    namespace = "mem:procedural"

    name: str
    steps: list[str] = Field(default_factory=list)
    trigger_condition: str = ""
    frequency: int = 1
    strength: float = 0.5

    @property
    def text(self) -> str:
        trigger = f" ({self.trigger_condition})" if self.trigger_condition else ""
        return f"{self.name}{trigger}: {'; '.join(self.steps)}."


class Insight(Derived):
    kind = "insight"
    namespace = "mem:insights"

    title: str
    content: str
    confidence: float = 0.5
    reinforcements: int = 0
    source_concept_cluster: list[str] = Field(default_factory=list)
    source_lesson_ids: list[str] = Field(default_factory=list)
    source_crystal_ids: list[str] = Field(default_factory=list)
    tags: list[str] = Field(default_factory=list)
    last_reinforced_at: Timestamp | None = None
    decay_rate: float = 0.05

    @property
    def text(self) -> str:
        return f"{self.title}: {self.content}"

    @property
    def source_ids(self) -> list[str]:
        return [*super().source_ids, *self.source_lesson_ids, *self.source_crystal_ids]


class Crystal(Derived):
    """A short account of finished actions."""

    kind = "crystal"
    namespace = "mem:crystals"

    narrative: str
    key_outcomes: list[str] = Field(default_factory=list)
    files_affected: list[str] = Field(default_factory=list)
    lessons: list[str] = Field(default_factory=list)
    source_action_ids: list[str] = Field(default_factory=list)
    session_id: str | None = None

    @property
    def text(self) -> str:
        return " ".join([self.narrative, *self.key_outcomes])

    @property
    def source_ids(self) -> list[str]:
        return [*super().source_ids, *self.source_action_ids]


class Extraction(Record):
    """The people, services and relations that a model found in one memory."""

    kind = "extraction"
    namespace = "mem:extractions"
    signed = False

    memory_id: str
    project: str | None = None
    created_at: Timestamp
    named: list[Entity] = Field(default_factory=list)
    # Each is subject, relation, object.
    relations: list[tuple[str, str, str]] = Field(default_factory=list)

    def entry(self) -> Entry:
        return Entry(
            time=self.created_at,
            project=self.project,
            tags=entity_tags(self.named),
            sources=[self.memory_id],
        )


def withdraw_insights(call: Call, memory_id: str) -> None:
    """An insight repeats its sources, so it must not outlive one that is no longer true."""
    with call.write() as transaction:
        drawn = Query(tags=[source_tag(memory_id)], states=ALL_STATES)
        for insight in call.workspace.store.records.find(Insight, drawn):
            transaction.delete(insight, tombstone=False)
