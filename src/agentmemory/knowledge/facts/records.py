"""A fact with two times: when it was true, and when that was recorded."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from pydantic import Field

from agentmemory.common.clock import to_millis
from agentmemory.common.text import one_line
from agentmemory.knowledge.mentions import Entity, entity_key, entity_tags, mentioned
from agentmemory.store.record import Document, Entry, Model, Record, State, Timestamp, short_hash

# The catalog's status for a fact that adds a period of its own to the timeline.
DISTINCT = "distinct"
_NEVER = float(2**53)
_LONGEST_NAME = 80


class Ending(Model):
    valid_to: Timestamp
    recorded_at: Timestamp


class Fact(Record):
    """One statement. Its place among the others on its subject is worked out by `arranged`."""

    kind = "fact"
    namespace = "mem:facts"
    shared = True

    subject: str
    predicate: str
    object: str
    project: str | None = None
    source: str | None = None
    many: bool = False
    valid_from: Timestamp
    recorded_at: Timestamp
    # Orders statements recorded in the same millisecond.
    number: int = 0
    # What was said about its end, in the order it was said.
    endings: list[Ending] = Field(default_factory=list)

    valid_to: Timestamp | None = None
    superseded_by: str | None = None
    # The earlier fact whose period this one merely continues.
    repeats: str | None = None
    current: bool = True

    @property
    def statement(self) -> str:
        return f"{self.subject} {self.predicate} {self.object}"

    def holds_at(self, moment: datetime) -> bool:
        started = not self.repeats and self.valid_from <= moment
        return started and (self.valid_to is None or moment < self.valid_to)

    def entities(self) -> list[Entity]:
        """The subject, then the object if it is short enough to be a name, then what that names."""
        named = {each.key: each for each in mentioned(f"{self.subject}\n{self.object}")}
        is_name = len(self.object) <= _LONGEST_NAME and any(map(str.isalpha, self.object))
        ends = {
            entity_key(name): named.get(entity_key(name)) or Entity(name=name)
            for name in ([self.subject, self.object] if is_name else [self.subject])
        }
        return list((ends | named).values())

    def entry(self) -> Entry:
        # With the start as time and the end as rank, the catalog answers "what held then?".
        return Entry(
            time=self.valid_from,
            rank=to_millis(self.valid_to) if self.valid_to else _NEVER,
            project=self.project,
            type=predicate_key(self.predicate),
            status=None if self.repeats else DISTINCT,
            state=State.CURRENT if self.current else State.RETIRED,
            tags=[
                subject_tag(self.subject),
                *([many_tag(self.predicate)] if self.many else []),
                *entity_tags(self.entities()),
            ],
            sources=[self.repeats] if self.repeats else [],
        )

    def document(self) -> Document:
        return Document(title=one_line(self.statement, 80), text=self.statement, importance=7)

    def public(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True, exclude={"number", "endings"})


def predicate_key(predicate: str) -> str:
    return " ".join(predicate.replace("_", " ").casefold().split())


def subject_tag(subject: str) -> str:
    return f"subject:{short_hash(entity_key(subject))}"


def many_tag(predicate: str) -> str:
    return f"many:{short_hash(predicate_key(predicate))}"


def arranged(facts: Iterable[Fact], now: datetime, known_at: datetime | None = None) -> list[Fact]:
    """Work out each fact's period from the statements recorded by `known_at`.

    The result depends on what was stated and not on the order of stating, except that of two
    values with the same start the later statement corrects the earlier.
    """
    topics: dict[tuple[str | None, ...], list[Fact]] = defaultdict(list)
    for fact in facts:
        if known_at is None or fact.recorded_at <= known_at:
            about = (entity_key(fact.subject), predicate_key(fact.predicate))
            topics[fact.project, fact.agent_id, *about].append(fact)
    result = []
    for statements in topics.values():
        many = any(fact.many for fact in statements)
        lines: dict[str, list[Fact]] = defaultdict(list)
        for fact in sorted(statements, key=lambda f: (f.valid_from, f.recorded_at, f.number)):
            lines[fact.object if many else ""].append(fact)
        for line in lines.values():
            result += _one_at_a_time(line, known_at)
    return [fact.changed(current=fact.holds_at(now)) for fact in result]


def _one_at_a_time(line: list[Fact], known_at: datetime | None) -> list[Fact]:
    """Each value lasts until its own end or the next one's start; equal neighbours join."""
    placed: list[Fact] = []
    head = 0
    for fact, following in zip(line, [*line[1:], None], strict=True):
        said = [e.valid_to for e in fact.endings if known_at is None or e.recorded_at <= known_at]
        end, successor = max(said[-1], fact.valid_from) if said else None, None
        if following and (end is None or following.valid_from < end):
            end, successor = following.valid_from, following.id
        period = {"valid_to": end, "superseded_by": successor}
        run = placed[head] if placed else None
        if run and (run.object, run.valid_to) == (fact.object, fact.valid_from):
            placed[head] = run.changed(**period)
            placed.append(fact.changed(**period, repeats=run.id))
        else:
            head = len(placed)
            placed.append(fact.changed(**period, repeats=None))
    return placed
