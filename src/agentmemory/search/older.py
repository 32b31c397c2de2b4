"""Candidates from the database, for records that are not held in memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from agentmemory.common.clock import from_millis, to_millis
from agentmemory.search.index.search_index import CAPTURED_KIND
from agentmemory.search.index.shard import kinds_by_priority
from agentmemory.search.index.vectors import StoredVectors, pack
from agentmemory.search.rank.candidates import SAVED_SHARE
from agentmemory.search.rank.question import Question
from agentmemory.store.query import Query
from agentmemory.store.reader import Reader
from agentmemory.store.record import Record

# The time of such a search grows in step with these, and its recall only slowly.
_CANDIDATES, _NEAREST = 160, 60
# The horizons when nothing is in memory: they lie after the latest time that can be stored.
NOTHING_HELD = dict.fromkeys((False, True), to_millis(datetime(9001, 1, 1, tzinfo=UTC)))
_MOST_TERMS = 32

_Part = tuple[list[type[Record]], Query]
_LookUp = Callable[[list[type[Record]], Query, int], list[int]]


class OlderRecords:
    """The records in scope from before a shard's horizons. Gives the seqs worth ranking."""

    def __init__(
        self, reader: Reader, kinds: Sequence[type[Record]], scope: Query, horizons: dict[bool, int]
    ) -> None:
        self._reader = reader
        self._parts = list(_parts(kinds, scope, horizons))

    def by_words(self, question: Question, languages: Sequence[str]) -> set[int]:
        terms = question.stored_terms(_MOST_TERMS, languages)
        return self._gathered(partial(_candidates, self._reader, question, terms), _CANDIDATES)

    def by_meaning(self, question: Question, vectors: StoredVectors | None) -> set[int]:
        if not vectors or question.vector is None:
            return set()
        model, asked = vectors.model, pack(question.vector)
        return self._gathered(
            lambda kinds, scope, most: self._reader.nearest(kinds, model, asked, scope, most),
            _NEAREST,
        )

    def _gathered(self, look_up: _LookUp, most: int) -> set[int]:
        """As in memory, saved records get a share of places beside a full list of captured ones."""
        seqs: set[int] = set()
        for kinds, scope in self._parts:
            seqs.update(look_up(kinds, scope, most // SAVED_SHARE if len(seqs) >= most else most))
        return seqs


def _parts(
    kinds: Sequence[type[Record]], scope: Query, horizons: dict[bool, int]
) -> Iterator[_Part]:
    """Captured records, then saved ones."""
    for is_captured, horizon in sorted(horizons.items(), reverse=True):
        searched = kinds or kinds_by_priority()[is_captured]
        if chosen := [kind for kind in searched if (kind.kind == CAPTURED_KIND) == is_captured]:
            end = from_millis(horizon + 1)
            older = replace(scope, before=min(scope.before or end, end))
            if older.after is None or older.after < end:
                yield chosen, older


def _candidates(
    reader: Reader,
    question: Question,
    terms: list[str],
    kinds: Sequence[type[Record]],
    scope: Query,
    most: int,
) -> list[int]:
    assert scope.before is not None
    narrowing = (scope.session_id, scope.ids, scope.seqs, scope.tags, scope.after)
    if any(value is not None for value in narrowing):
        few = [seq for kind in kinds for seq in reader.some(kind, scope, _CANDIDATES + 1)]
        if len(few) <= _CANDIDATES:
            return few  # All of them, so that they are found by meaning too.
    seqs = reader.likely(kinds, terms, scope, most)
    for start, end in question.period.spans if question.period else ():
        within = replace(
            scope, after=max(scope.after or start, start), before=min(scope.before, end)
        )
        if start < scope.before and question.only_period:
            seqs += [seq for kind in kinds for seq in reader.some(kind, within, _CANDIDATES)]
        elif start < scope.before:
            seqs += reader.likely(kinds, terms, within, _CANDIDATES // 2)
    return seqs
