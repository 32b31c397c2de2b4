"""Facts as other tools state them, with dates that may be missing, partial or the same day."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from agentmemory.knowledge.facts.records import Ending, Fact, predicate_key
from agentmemory.knowledge.mentions import entity_key
from agentmemory.transfer.foreign.peer_store import PeerStore, moment


@dataclass(frozen=True, slots=True, kw_only=True)
class Statement:
    subject: str
    predicate: str
    object: str
    recorded_at: datetime
    # As the other tool wrote them.
    start: str | None = None
    end: str | None = None
    source: str | None = None
    # A new value never closes an old one.
    many: bool = False
    # What has no field here. It stays on the record.
    more: dict[str, Any] = field(default_factory=dict)


def facts_from(
    store: PeerStore, statements: Iterable[Statement], *, local: bool = False
) -> Iterator[Fact]:
    """What was open there is current here, and what had ended there has ended here."""
    lines: dict[tuple[str, ...], list[Fact]] = defaultdict(list)
    seen: Counter[tuple[str | None, ...]] = Counter()
    for number, each in enumerate(statements):
        identity = (each.subject, each.predicate, each.object, each.start)
        seen[identity] += 1
        fact = _fact(store, each, store.id("fact", *identity, seen[identity]), number, local)
        value = each.object if each.many else ""
        lines[entity_key(each.subject), predicate_key(each.predicate), value].append(fact)
    for line in lines.values():
        yield from _in_order(store, line)


def _fact(store: PeerStore, said: Statement, fact_id: str, number: int, local: bool) -> Fact:
    start, end = moment(said.start, local=local), moment(said.end, local=local)
    given = {"from": (said.start, start), "until": (said.end, end)}
    vague = [f"{word} {text}" for word, (text, parsed) in given.items() if text and not parsed]
    store.skipped["dates of facts that are no dates, kept as text in the source"] += len(vague)
    if said.end and not end:
        end = said.recorded_at
    # With no start, it is known to have held only when it was recorded, or else at its end.
    start = start or min(said.recorded_at, end or said.recorded_at)
    return Fact(
        id=fact_id,
        subject=said.subject,
        predicate=said.predicate,
        object=said.object,
        source="; ".join(filter(None, [said.source, *vague])) or None,
        many=said.many,
        valid_from=start,
        recorded_at=said.recorded_at,
        number=number,
        endings=[Ending(valid_to=max(end, start), recorded_at=said.recorded_at)] if end else [],
        **said.more,
    )


def _in_order(store: PeerStore, line: list[Fact]) -> Iterator[Fact]:
    """Here a value ends where the next one starts, so one that is over must not come last."""
    held = [fact for fact in line if not fact.endings]
    if not held:
        yield from line
        return
    latest = max(held, key=lambda fact: (fact.valid_from, fact.recorded_at, fact.number))
    interruptions = []
    for fact in line:
        end = fact.endings[0].valid_to if fact.endings else None
        if end == fact.valid_from == latest.valid_from:
            yield fact.changed(recorded_at=min(fact.recorded_at, latest.recorded_at), number=-1)
            continue
        if end and fact.valid_from >= latest.valid_from:
            interruptions.append(fact)
        yield fact
    if interruptions:
        resumed = max(fact.endings[0].valid_to for fact in interruptions)
        yield latest.changed(
            id=store.id("fact", latest.id, resumed),
            valid_from=resumed,
            recorded_at=max(fact.recorded_at for fact in (latest, *interruptions)),
            number=max(fact.number for fact in line) + 1,
        )
