"""Finding records by what they say. Every feature that searches comes through `find`."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from agentmemory.common.clock import to_millis
from agentmemory.core.workspace import Call
from agentmemory.search.index.search_index import CAPTURED_KIND, SearchIndex
from agentmemory.search.index.shard import kinds_by_priority
from agentmemory.search.live_index import LiveIndex
from agentmemory.search.older import NOTHING_HELD, OlderRecords
from agentmemory.search.query_vectors import QueryVectors
from agentmemory.search.rank.question import Question, read_question
from agentmemory.search.rank.quotation import Quotation
from agentmemory.search.rank.ranking import Ranking, rank
from agentmemory.search.rank.relevance import Floor
from agentmemory.search.text import languages
from agentmemory.search.text.analyzer import Analyzer, shared_analyzer
from agentmemory.search.text.passages import best_passage
from agentmemory.store.as_of import PastReader
from agentmemory.store.query import ALL_STATES, SEARCHABLE, Query
from agentmemory.store.record import Document, Record
from agentmemory.store.results import Keywords, keywords_of

EVERYTHING = Query(states=SEARCHABLE)

# Records read beyond the limit, since weights reorder them and near copies drop out.
_SPARE = 6
_FTS_CANDIDATES = 300
_FTS_TERMS = 32
# In a larger store, scoring every record that holds a common word would take seconds.
_MOST_MATCHED_IN_FULL = 200_000
_NEAR_COPY = 0.9


@dataclass(slots=True)
class Hit:
    record: Record
    document: Document
    # From the index, since working out a record's entry again costs more than ranking it.
    line: Keywords
    score: float
    # What each signal added to the score, before the record's own weight.
    signals: dict[str, float]
    weight: float
    # How many copies and near copies this hit stands for.
    repeats: int
    terms: dict[str, float]
    analyzer: Analyzer
    # How close it is in meaning, from 0 for unrelated text to 1. None without vectors.
    similarity: float | None

    def passage(self) -> str:
        return best_passage(self.document.text or self.document.title, self.terms, self.analyzer)


_Found = tuple[Ranking, dict[int, Record], list[Keywords]]


def find(
    call: Call,
    text: str,
    scope: Query = EVERYTHING,
    *,
    kinds: Sequence[type[Record]] = (),
    limit: int = 10,
    strict: bool = False,
    loose: bool = False,
    as_of: datetime | None = None,
) -> list[Hit]:
    """Return the best records in scope that the caller may see, best first.

    kinds: the kinds to search; by default all.
    strict: keep only what is surely relevant, as text injected unasked must be.
    loose: keep whatever shares a word, for a caller that judges the hits itself.
    as_of: search the records as they stood at that moment.
    """
    with call.workspace.service(LiveIndex).ahead_of_loading():
        question = read_question(text, shared_analyzer(call.settings.language), as_of or call.now)
        floor: Floor = "strict" if strict else "loose" if loose else "usual"
        return _Search(call, question, scope, kinds, floor).hits(limit, as_of)


@dataclass(frozen=True, slots=True)
class _Search:
    call: Call
    question: Question
    scope: Query
    kinds: Sequence[type[Record]]
    floor: Floor

    def hits(self, limit: int, as_of: datetime | None) -> list[Hit]:
        count = limit + _SPARE
        while True:
            ranking, records, lines = self.in_the_past(as_of, count) if as_of else self.now(count)
            hits = _hits(ranking, records, lines, self.question.analyzer, as_of or self.call.now)
            if self.question.quotation and self.call.settings.fusion == "score":
                hits = _exact_first(hits, self.question.quotation)
            hits = _without_near_copies(hits)
            if len(hits) >= limit or len(ranking.seqs) < count or count > 20 * limit:
                return hits[:limit]
            count *= 4

    def now(self, count: int) -> _Found:
        live = self.call.workspace.service(LiveIndex)
        # The index holds committed records only, and a transaction must not wait for a model.
        ranking, store = None, self.call.workspace.store
        if not store.in_transaction and live.is_ready_for(self.scope.project):
            ranking = self._from_memory(live, count)
        if ranking is None and store.is_shared and not store.in_transaction:
            ranking = self._from_postgres(live, count)
        if ranking is None:
            ranking = self._among(self._from_fts(count), count)
        reader, quotation = self.call.records, self.question.quotation
        lines = reader.keywords(ranking.seqs)
        # Reading a record costs far more than looking at its terms.
        likely = {line.seq for line in lines if quotation and quotation.terms in line.terms}
        seqs = ranking.seqs[:count] + [seq for seq in ranking.seqs[count:] if seq in likely][:count]
        in_scope = replace(self.scope, seqs=seqs, order="stored", limit=None, offset=0)
        return ranking, reader.numbered(Record, in_scope), lines

    def in_the_past(self, moment: datetime, count: int) -> _Found:
        """Earlier versions have no index, so likely ones are gathered and ranked by keywords."""
        reader = self.call.records
        past = PastReader(reader, moment)
        end = moment + timedelta(milliseconds=1)
        existing = replace(self.scope, states=ALL_STATES, before=min(self.scope.before or end, end))
        _, likely, _ = replace(self, scope=existing).now(max(count, _FTS_CANDIDATES))
        ids = [record.id for record in likely.values()]
        ids += [record.id for record in reader.replaced_between(Record, moment, self.call.now)]
        known = past.numbered(Record, replace(self.scope, ids=ids))
        records = {seq: each for seq, each in known.items() if each.holds_at(moment) is None}
        records |= {seq: each for seq, each in likely.items() if each.holds_at(moment)}
        analyze = self.question.analyzer.index_terms
        candidates = [
            keywords_of(record, seq, terms)
            for seq, record in sorted(records.items())
            if (document := record.document()) and (terms := analyze(document.full_text()))
        ]
        return replace(self, scope=existing)._among(candidates, count), records, candidates

    def _from_memory(self, live: LiveIndex, count: int) -> Ranking | None:
        question, scope = self._with_vector(), self.scope
        # The index has no columns for these rarer filters.
        rarer = (scope.ids, scope.seqs, scope.tags, scope.statuses, scope.min_rank)
        narrowed = any(value is not None for value in rarer)
        seqs = self.call.records.seqs(Record, replace(scope, limit=None)) if narrowed else None
        with live.current(scope.project) as shard:
            if shard is None:
                return None
            reader, guests = self.call.records, []
            if shard.horizons:
                marks = shard.index.postings.known(list(languages.MARKS))
                held = [languages.MARKS[mark] for mark in marks]
                older = OlderRecords(reader, self.kinds, scope, shard.horizons)
                found = older.by_words(question, held) | older.by_meaning(question, live.vectors)
                guests = reader.keywords(sorted(found))
            with shard.index.with_guests(guests):
                return self._rank(shard.index, question, count, seqs)

    def _from_postgres(self, live: LiveIndex, count: int) -> Ranking:
        """For a project that is not in memory. Unlike FTS5, it can find records by meaning."""
        reader, index = self.call.records, SearchIndex()
        older = OlderRecords(reader, self.kinds, self.scope, NOTHING_HELD)
        # PostgreSQL looks up the words while the model embeds the question.
        with ThreadPoolExecutor(1, "search-words") as beside:
            by_words = beside.submit(
                lambda: reader.keywords(list(older.by_words(self.question, self._languages())))
            )
            question = self._with_vector()
            nearest = older.by_meaning(question, live.vectors)
            lines = {line.seq: line for line in by_words.result()}
            # And it reads the vectors while the terms are indexed.
            stored, seqs = live.vectors, sorted(nearest.union(lines))
            vectors = beside.submit(lambda: stored.read(seqs) if stored else {})
            lines |= {line.seq: line for line in reader.keywords(list(nearest.difference(lines)))}
            index.put([lines[seq] for seq in seqs if seq in lines])
            if stored:
                index.use_vectors(stored)
                index.put_vectors(vectors.result())
        return self._rank(index, question, count)

    def _languages(self) -> Sequence[str]:
        language = self.question.language
        return [language] if language else languages.LATIN_LANGUAGES

    def _with_vector(self) -> Question:
        return self.call.workspace.service(QueryVectors).added_to(self.question, self.call)

    def _from_fts(self, count: int) -> list[Keywords]:
        reader = self.call.records
        terms = self.question.stored_terms(_FTS_TERMS, self._languages())
        if reader.last_seq() > _MOST_MATCHED_IN_FULL:
            kinds = self.kinds or [kind for group in kinds_by_priority() for kind in group]
            likely = reader.likely(kinds, terms, self.scope, max(count, _FTS_CANDIDATES))
            return reader.keywords(sorted(likely))
        seqs: set[int] = set()
        for kind in self.kinds or [Record]:
            seqs.update(reader.match(kind, terms, self.scope, max(count, _FTS_CANDIDATES)))
        return reader.keywords(sorted(seqs))

    def _among(self, candidates: Sequence[Keywords], count: int) -> Ranking:
        index = SearchIndex()
        index.put(candidates)
        return self._rank(index, self.question, count)

    def _rank(
        self, index: SearchIndex, question: Question, count: int, seqs: list[int] | None = None
    ) -> Ranking:
        kinds = [kind.kind for kind in self.kinds]
        rows = index.select(kinds, self.scope, self.call.records.agent_ids)
        if seqs is not None:
            rows &= np.isin(index["seq"], seqs)
        fusion = self.call.settings.fusion
        return rank(index, question, rows, count, fusion=fusion, floor=self.floor)


def _hits(
    ranking: Ranking,
    records: dict[int, Record],
    lines: list[Keywords],
    analyzer: Analyzer,
    now: datetime,
) -> list[Hit]:
    signals = {name: values.tolist() for name, values in ranking.signals.items()}
    current = {line.seq: line for line in lines if (line.expires_at or math.inf) > to_millis(now)}
    hits = []
    for place, seq in enumerate(ranking.seqs):
        record, line = records.get(seq), current.get(seq)
        if record is None or line is None or (document := record.document()) is None:
            continue
        weight = record.weight(now)
        own = {name: values[place] for name, values in signals.items() if values[place] > 0}
        score, repeats = ranking.scores[place] * weight, ranking.repeats[place]
        terms, similarity = ranking.terms, ranking.similarities[place]
        hits.append(
            Hit(record, document, line, score, own, weight, repeats, terms, analyzer, similarity)
        )
    if any(hit.weight != 1 for hit in hits):
        hits.sort(key=lambda hit: -hit.score)
    return hits


def _exact_first(hits: list[Hit], quotation: Quotation) -> list[Hit]:
    """Lift the hits that hold the query as it was written above all that do not."""
    exact: list[Hit] = []
    others: list[Hit] = []
    for hit in hits:
        holds = quotation.may_be_among(hit.line.terms) and quotation.is_in(hit.document.full_text())
        (exact if holds else others).append(hit)
    for hit in exact if others else ():
        hit.signals["exact"] = hit.signals.get("exact", 0) + others[0].score / hit.weight
        hit.score += others[0].score
    return exact + others


def _without_near_copies(hits: list[Hit]) -> list[Hit]:
    """Fold a captured record into a better hit that says nearly the same.

    Saved records never fold: two that differ in one word may be a conflict worth seeing.
    """
    kept: list[tuple[Hit, set[str], int]] = []
    for hit in hits:
        words = set(hit.line.terms.split())
        original = None
        if hit.record.kind == CAPTURED_KIND:
            least, most = _NEAR_COPY * len(words), len(words) / _NEAR_COPY
            alike = [(each, its) for each, its, size in kept if least < size < most]
            original = next((each for each, its in alike if _same(hit, words, each, its)), None)
        if original:
            original.repeats += 1 + hit.repeats
        else:
            kept.append((hit, words, len(words)))
    return [hit for hit, _, _ in kept]


def _same(hit: Hit, words: set[str], other: Hit, other_words: set[str]) -> bool:
    shared = len(words & other_words)
    if shared <= _NEAR_COPY * (len(words) + len(other_words) - shared):
        return False
    # The same command failing and then passing is two findings.
    alike = other.record.kind != CAPTURED_KIND or hit.line.type == other.line.type
    return alike and hit.line.project == other.line.project
