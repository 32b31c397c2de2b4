"""Chooses the few hundred rows worth scoring in full, and measures each against the query."""

from dataclasses import dataclass

import numpy as np

from agentmemory.common.clock import to_millis
from agentmemory.search.index.arrays import (
    NO_ROW,
    Mask,
    Rows,
    Scores,
    best,
    best_positive,
    relative,
)
from agentmemory.search.index.search_index import SearchIndex
from agentmemory.search.rank.bm25 import KeywordScores, Matches
from agentmemory.search.rank.question import Question
from agentmemory.search.text.analyzer import names_one_thing
from agentmemory.search.text.languages import ENGLISH

_WEEK = 7 * 24 * 3600 * 1000
# People report a thing in the days after it happened.
_WEEK_AFTER_CREDIT = 0.45
# Saved knowledge gets places of its own, so that no mass of tool calls can crowd it out.
SAVED_SHARE = 4
# When even the best cosine is below this, the model has no opinion worth scaling up.
_CONFIDENT_COSINE = 0.3


@dataclass(frozen=True, slots=True)
class Candidates:
    """Parallel arrays. The first entry is NO_ROW, with zero for everything."""

    rows: Rows
    keywords: KeywordScores
    matches: Matches
    # BM25 and the centred cosine, each as a share of the best.
    wording: Scores
    meaning: Scores
    # The plain cosine, rescaled so that unrelated texts get 0 with any model.
    similarity: Scores
    embedded: Mask
    # The share of the query's terms that a row holds.
    coverage: Scores
    # The same for those that are names or numbers, in which every character counts.
    identifiers: Scores
    in_period: Scores
    is_note: Mask
    # Not parallel: every note in scope, whether it is a candidate or not.
    notes: Rows


def gather(index: SearchIndex, question: Question, scope: Mask, depth: int) -> Candidates:
    keywords = KeywordScores(index, question, scope)
    rough = keywords.rough_scores()
    in_period = _period_credit(index, question)
    parts = [(scope, depth)]
    saved = scope & ~index["captured"]
    saved_rows = np.flatnonzero(saved)
    if 0 < len(saved_rows) < keywords.records:
        parts.append((saved, depth // SAVED_SHARE))
    if question.period:
        parts.append((scope & (in_period > 0), depth // 2))
    groups = [_best_distinct(index, rough * part, count) for part, count in parts]
    embedded = scope & index["embedded"]
    for language, its_rows in keywords.languages.items() if question.english_model else ():
        embedded[its_rows] &= language == ENGLISH
    vectors = index.vectors if embedded.any() else None
    if vectors and question.embedding and not question.embedding.done():
        vectors.read_ahead(_with_neighbours(index, np.concatenate(groups), scope & embedded)[1:])
    if vectors and question.vector is not None:
        groups += vectors.nearest(question.vector, [(part & embedded, n) for part, n in parts])
    if question.only_period:
        dated = np.flatnonzero(scope & (in_period == 1))
        groups.append(best(dated, ~index["captured"][dated] * 2 + index["turn"][dated], depth))
    rows = _with_neighbours(index, np.concatenate(groups), scope)

    matches = keywords.matches(rows)
    wording = relative(keywords.by_term(matches, rows).sum(axis=0))
    similarity, meaning = np.zeros((2, len(rows)), np.float32)
    has_vector = np.zeros(len(rows), np.bool_)
    if vectors and question.vector is not None:
        has_vector = embedded[rows]
        cosines, centred = vectors.compare(
            question.vector, rows[has_vector], np.flatnonzero(embedded)
        )
        unrelated = question.unrelated_cosine
        similarity[has_vector] = (cosines - unrelated) / (1 - unrelated)
        meaning[has_vector] = relative(centred.clip(0), _CONFIDENT_COSINE)
    # A record that still waits for its vector must not lose for that.
    meaning = np.where(has_vector, meaning, wording)
    coverage = keywords.importance @ matches.credit / max(keywords.importance.sum(), 1e-6)
    rarity = keywords.importance * list(map(names_one_thing, keywords.terms))
    identifiers = rarity @ (matches.credit == 1) / max(keywords.importance.sum(), 1e-6)
    return Candidates(
        rows,
        keywords,
        matches,
        wording,
        meaning,
        similarity,
        has_vector,
        coverage,
        identifiers,
        in_period[rows],
        index.is_note(rows),
        saved_rows[index.is_note(saved_rows)],
    )


def _best_distinct(index: SearchIndex, scores: Scores, count: int) -> Rows:
    """The best rows, looking further if a command that ran a thousand times fills the places."""
    chosen = best_positive(scores, count)
    if len(chosen) < count or len(set(index["fingerprint"][chosen].tolist())) * 2 >= count:
        return chosen
    newest_first = np.flatnonzero(scores > 0)[::-1]
    _, first = np.unique(index["fingerprint"][newest_first], return_index=True)
    latest = np.sort(newest_first[first])
    return np.concatenate([chosen, best(latest, scores[latest], count)])


def _with_neighbours(index: SearchIndex, rows: Rows, scope: Mask) -> Rows:
    after = index["next"][rows]
    near = np.concatenate([rows, index["previous"][rows], after, index["next"][after]])
    return np.unique(np.append(near[scope[near]], NO_ROW))


def _period_credit(index: SearchIndex, question: Question) -> Scores:
    credit = np.zeros(index.size, np.float32)
    times = index["time"]
    for first, last in question.period.spans if question.period else ():
        start, end = to_millis(first), to_millis(last)
        credit[(times >= end) & (times < end + _WEEK)] = _WEEK_AFTER_CREDIT
        credit[(times >= start) & (times < end)] = 1
    credit[NO_ROW] = 0
    return credit
