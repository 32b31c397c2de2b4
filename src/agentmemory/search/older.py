"""Candidates from the database, for records that are not held in memory."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from agentmemory.common.clock import from_millis, to_millis
from agentmemory.search.index.search_index import CAPTURED_KIND
from agentmemory.search.index.shard import kinds_by_priority
from agentmemory.search.index.vectors import StoredVectors, pack
from agentmemory.search.rank.question import Question
from agentmemory.store.query import Query
from agentmemory.store.reader import Reader
from agentmemory.store.record import Record

_CANDIDATES, _NEAREST = 200, 100
# The horizons when nothing is in memory: they lie after the latest time that can be stored.
NOTHING_HELD = dict.fromkeys((False, True), to_millis(datetime(9001, 1, 1, tzinfo=UTC)))
_MOST_TERMS = 32


def older_candidates(
    reader: Reader,
    question: Question,
    kinds: Sequence[type[Record]],
    scope: Query,
    horizons: dict[bool, int],
    languages: Sequence[str],
    vectors: StoredVectors | None,
) -> list[int]:
    """The seqs of records in scope, from before a shard's horizons, that are worth ranking."""
    seqs: set[int] = set()
    terms = question.stored_terms(_MOST_TERMS, languages)
    for is_captured, horizon in horizons.items():
        searched = kinds or kinds_by_priority()[is_captured]
        if chosen := [kind for kind in searched if (kind.kind == CAPTURED_KIND) == is_captured]:
            end = from_millis(horizon + 1)
            older = replace(scope, before=min(scope.before or end, end))
            if older.after is None or older.after < end:
                seqs.update(_candidates(reader, question, terms, chosen, older))
                if vectors and question.vector is not None:
                    asked = pack(question.vector)
                    seqs.update(reader.nearest(chosen, vectors.model, asked, older, _NEAREST))
    return sorted(seqs)


def _candidates(
    reader: Reader,
    question: Question,
    terms: list[str],
    kinds: Sequence[type[Record]],
    scope: Query,
) -> list[int]:
    assert scope.before is not None
    narrowing = (scope.session_id, scope.ids, scope.seqs, scope.tags, scope.after)
    if any(value is not None for value in narrowing):
        few = [seq for kind in kinds for seq in reader.some(kind, scope, _CANDIDATES + 1)]
        if len(few) <= _CANDIDATES:
            return few  # All of them, so that they are found by meaning too.
    seqs = reader.likely(kinds, terms, scope, _CANDIDATES)
    for start, end in question.period.spans if question.period else ():
        within = replace(
            scope, after=max(scope.after or start, start), before=min(scope.before, end)
        )
        if start < scope.before and question.only_period:
            seqs += [seq for kind in kinds for seq in reader.some(kind, within, _CANDIDATES)]
        elif start < scope.before:
            seqs += reader.likely(kinds, terms, within, _CANDIDATES // 2)
    return seqs
