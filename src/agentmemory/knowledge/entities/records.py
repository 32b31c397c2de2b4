"""What is stored about entities as such. The rest of the graph is read off other records.

Entities and links have the shape and scope of Node agentmemory's, so an export goes either way.
"""

from typing import Any, Self

from pydantic import Field

from agentmemory.knowledge.mentions import Entity, entity_tag, entity_tags
from agentmemory.store.record import Entry, Model, Record, State, Timestamp

FIGURES_TAG = "reading:figures"


class _GraphPart(Record):
    shared = True
    signed = False

    project: str | None = None
    created_at: Timestamp
    updated_at: Timestamp | None = None
    # Where it was seen. It goes when the last of these is forgotten.
    source_observation_ids: list[str] = Field(default_factory=list)
    # No longer so: kept for history, and out of the graph.
    stale: bool | None = None

    def without_sources(self, forgotten: frozenset[str]) -> Self | None:
        rest = [each for each in self.source_observation_ids if each not in forgotten]
        return self.changed(source_observation_ids=rest) if rest else None


class StoredEntity(_GraphPart):
    kind = "entity"
    namespace = "mem:graph:nodes"

    name: str
    type: str = "topic"
    aliases: list[str] = Field(default_factory=list)
    properties: dict[str, Any] = Field(default_factory=dict)

    def entities(self) -> list[Entity]:
        return [Entity(name=self.name, type=self.type)]

    def entry(self) -> Entry:
        return Entry(
            time=self.created_at,
            project=self.project,
            type=self.type,
            state=State.RETIRED if self.stale else State.CURRENT,
            tags=[*entity_tags(self.entities()), *map(entity_tag, self.aliases)],
            sources=self.source_observation_ids,
        )


class EntityLink(_GraphPart):
    """That two entities belong together. Unlike a fact, it is never told to an agent unasked."""

    kind = "entity_link"
    namespace = "mem:graph:edges"

    type: str
    source_node_id: str
    target_node_id: str
    strength: float = Field(1, alias="weight")

    def entry(self) -> Entry:
        return Entry(
            time=self.created_at,
            project=self.project,
            type=self.type,
            state=State.RETIRED if self.stale else State.CURRENT,
            sources=[self.source_node_id, self.target_node_id, *self.source_observation_ids],
        )

    def without_sources(self, forgotten: frozenset[str]) -> Self | None:
        if forgotten & {self.source_node_id, self.target_node_id}:
            return None
        return super().without_sources(forgotten)


class FiledSearch(Record):
    """A search, filed on the timeline of the entities that it was about. It holds the ids of
    what was found and none of its text, so it cannot echo into search."""

    kind = "filed_search"
    namespace = "mem:filed-searches"

    query: str
    context: str | None = None
    project: str | None = None
    created_at: Timestamp
    named: list[Entity]
    found_ids: list[str]

    def entry(self) -> Entry:
        return Entry(
            time=self.created_at,
            project=self.project,
            tags=entity_tags(self.named),
            sources=self.found_ids,
        )


class Claim(Model):
    """What a sentence states, such as `Hashed`, `CEO`, `Simon Kim`."""

    subject: str
    predicate: str
    object: str

    @property
    def statement(self) -> str:
        return f"{self.subject} {self.predicate} {self.object}"


class Figure(Model):
    # date, money, percent or quantity.
    type: str
    text: str
    # A date as YYYY, YYYY-MM or YYYY-MM-DD.
    date: str | None = None


class Reading(Record):
    """What extraction found in one memory. It counts for as long as that memory is current."""

    kind = "reading"
    namespace = "mem:readings"

    memory_id: str
    project: str | None = None
    created_at: Timestamp
    named: list[Entity]
    claims: list[Claim]
    figures: list[Figure]

    @property
    def relations(self) -> list[tuple[str, str, str]]:
        return [(each.subject, each.predicate, each.object) for each in self.claims]

    def entry(self) -> Entry:
        return Entry(
            time=self.created_at,
            project=self.project,
            tags=[*entity_tags(self.named), *([FIGURES_TAG] if self.figures else [])],
            sources=[self.memory_id],
        )
