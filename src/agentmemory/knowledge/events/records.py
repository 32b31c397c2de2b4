"""The stored shape of a logged event."""

from pydantic import Field

from agentmemory.common.text import one_line
from agentmemory.knowledge.mentions import Entity, entity_tags, mentioned
from agentmemory.store.record import Document, Entry, Record, Timestamp

_RANKS = {"low": 2, "normal": 4, "high": 7}


class Event(Record):
    """Something that happened, as someone logged it. Unlike a memory, it need not still hold."""

    kind = "event"
    namespace = "mem:events"
    shared = True

    text: str
    tags: list[str] = Field(default_factory=list)
    # `low`, `normal` or `high`. Any text, since other tools store whatever they are sent.
    importance: str = "normal"
    # Whom or what it concerns, the task it was part of, and what was decided in it.
    entity: str | None = None
    task: str | None = None
    decision: str | None = None
    project: str | None = None
    source: str | None = None
    created_at: Timestamp

    @property
    def rank(self) -> int:
        return _RANKS.get(self.importance, _RANKS["normal"])

    def entities(self) -> list[Entity]:
        named = [Entity(name=self.entity)] if self.entity else []
        return list({each.key: each for each in [*named, *mentioned(self.text)]}.values())

    def entry(self) -> Entry:
        return Entry(
            time=self.created_at,
            project=self.project,
            status=self.importance,
            rank=self.rank,
            tags=[*(event_tag(tag) for tag in self.tags), *entity_tags(self.entities())],
        )

    def document(self) -> Document:
        details = {"About": self.entity, "Task": self.task, "Decided": self.decision}
        lines = [self.text, *(f"{label}: {text}" for label, text in details.items() if text)]
        return Document(
            title=one_line(self.text, 80),
            text="\n".join(lines),
            concepts=self.tags,
            importance=self.rank,
        )


def event_tag(tag: str) -> str:
    return f"event-tag:{tag.casefold()}"
