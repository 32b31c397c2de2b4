"""Searches for each part of a question, follows the best hits, and ranks all for the goal."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from math import prod

from agentmemory.core.operations import Body
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory
from agentmemory.knowledge.mentions import Entity
from agentmemory.recall.agentic.goal import fit
from agentmemory.recall.agentic.leads import Lead, Leads
from agentmemory.recall.agentic.parts import is_counting, parts_of
from agentmemory.recall.agentic.topic import closeness
from agentmemory.recall.search.added import added_hit
from agentmemory.search.service import Hit, find
from agentmemory.search.text.analyzer import shared_analyzer
from agentmemory.store.query import Query
from agentmemory.store.record import Record

_DEPTH = 100
# The best hit of a part scores this share of the whole question's best.
_PART = 0.9
_FOLLOWED = 5
# A hit this far behind the best is too doubtful to lead anywhere.
_LEAST_FOLLOWED = 0.3
# What a hit that is the best match for the goal gains.
_GOAL = 0.5
# What the hit that is closest to the question's topic gains, where the best hit has 1.
_TOPIC = 0.5


@dataclass
class Findings:
    hits: list[Hit]
    parts: list[str]
    hops: int
    entities: list[Entity]
    # By id: the part that found a hit, the hop that reached it, and the factors of its weight.
    reasons: dict[str, Body]


@dataclass
class AgenticSearch:
    call: Call
    scope: Query
    kinds: Sequence[type[Record]]
    as_of: datetime | None
    # By id. Each search's scores are shares of its best, so that they compare.
    _hits: dict[str, Hit] = field(default_factory=dict)
    _reasons: dict[str, Body] = field(default_factory=lambda: defaultdict(dict))

    def run(self, question: str, context: str | None, max_hops: int, limit: int) -> Findings:
        parts = parts_of(question, shared_analyzer(self.call.settings.language))
        depth = max(_DEPTH, limit)
        self._hits = {hit.record.id: hit for hit in self._answers(question, depth)}
        for part in parts:
            self._add_part(part, depth)
        leads = Leads(self.call.records, self.scope)
        entities = leads.named_in(question)
        # Links are kept as they are now, so they say nothing of the past.
        hops = 0 if self.as_of else self._follow(leads, entities, max_hops + is_counting(question))
        if context:
            self._weigh_for_goal(context)
        self._weigh_conditions(question, context)
        return Findings(self._ranked(), parts, hops, entities, self._reasons)

    def _find(self, text: str, depth: int, scope: Query | None = None) -> list[Hit]:
        scope = scope or self.scope
        hits = find(self.call, text, scope, kinds=self.kinds, limit=depth, as_of=self.as_of)
        return _as_shares(hits)

    def _answers(self, question: str, depth: int) -> list[Hit]:
        hits = self._find(question, depth)
        # What holds the very words of the query must stay first.
        is_quoted = any("exact" in hit.signals for hit in hits)
        close = {} if is_quoted else closeness(self.call, question, hits)
        if not close:
            return hits
        return _as_shares(
            [
                _with_signal(hit, "topic", _TOPIC * close.get(hit.record.id, _own(hit)))
                for hit in hits
            ]
        )

    def _add_part(self, part: str, depth: int) -> None:
        for found in self._answers(part, depth):
            hit, known = _scaled(found, _PART), self._hits.get(found.record.id)
            if known is None or known.score < hit.score:
                self._hits[hit.record.id] = hit
                self._reasons[hit.record.id]["part"] = part

    def _follow(self, leads: Leads, entities: list[Entity], most: int) -> int:
        """Return how many hops led somewhere."""
        followed: set[str] = set()
        frontier = self._ranked()
        for hop in range(1, most + 1):
            starts = [hit for hit in frontier if hit.record.id not in followed][:_FOLLOWED]
            steps: list[tuple[Lead, Hit | None]] = [
                (lead, start)
                for start in starts
                if hop > 1 or _own(start) >= _LEAST_FOLLOWED
                for lead in leads.of(start.record)
            ]
            followed.update(start.record.id for start in starts)
            if hop == 1:
                steps += [(lead, None) for each in entities for lead in leads.naming(each.name)]
            reached = {lead.record.id for lead, start in steps if self._reach(lead, start, hop)}
            if not reached:
                return hop - 1
            frontier = self._ranked(reached)
        return most

    def _reach(self, lead: Lead, start: Hit | None, hop: int) -> bool:
        """Lift a record to the share that the lead passes on, unless it scores more already."""
        share, record = lead.strength * (_own(start) if start else 1), lead.record
        known = self._hits.get(record.id)
        if known and share <= _own(known):
            return False
        hit = known or added_hit(self.call, record, "link", 0)
        if hit is None:
            return False
        self._hits[record.id] = _with_signal(hit, "link", share - _own(hit))
        origin = {"from": start.record.id} if start else {}
        self._reasons[record.id]["reached"] = {"hop": hop, "via": lead.via, **origin}
        return True

    def _weigh_for_goal(self, context: str) -> None:
        """The goal reorders what the question found, and adds nothing to it."""
        among = replace(self.scope, ids=list(self._hits))
        for match in self._find(context, len(self._hits), among) if self._hits else ():
            hit = self._hits[match.record.id]
            self._hits[hit.record.id] = _with_signal(hit, "goal", _GOAL * _own(match) * _own(hit))

    def _weigh_conditions(self, question: str, context: str | None) -> None:
        for hit in self._hits.values():
            if not isinstance(hit.record, Memory):
                continue
            if factors := fit(hit.record, question, context, hit.analyzer):
                hit.weight *= prod(factors.values())
                hit.score *= prod(factors.values())
                self._reasons[hit.record.id]["factors"] = factors

    def _ranked(self, ids: Iterable[str] | None = None) -> list[Hit]:
        wanted = set(self._hits if ids is None else ids)
        hits = (hit for record_id, hit in self._hits.items() if record_id in wanted)
        return sorted(hits, key=lambda hit: -hit.score)


def _own(hit: Hit) -> float:
    """Its score before its record's weight."""
    return sum(hit.signals.values())


def _as_shares(hits: list[Hit]) -> list[Hit]:
    best = max(map(_own, hits), default=1)
    return [_scaled(hit, 1 / best) for hit in hits]


def _scaled(hit: Hit, factor: float) -> Hit:
    signals = {name: factor * value for name, value in hit.signals.items()}
    return replace(hit, signals=signals, score=factor * hit.score)


def _with_signal(hit: Hit, name: str, value: float) -> Hit:
    signals = hit.signals | {name: hit.signals.get(name, 0) + value}
    return replace(hit, signals=signals, score=hit.weight * sum(signals.values()))
