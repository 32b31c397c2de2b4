"""Fuses the signals into one score, and leaves out what is not relevant enough to show."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

import numpy as np

from agentmemory.search.index.arrays import Mask, Rows, Scores
from agentmemory.search.index.search_index import SearchIndex
from agentmemory.search.rank import conversation, relevance, sessions
from agentmemory.search.rank.candidates import Candidates, gather
from agentmemory.search.rank.question import Question

Fusion = Literal["score", "rrf"]

_DEPTH = 100
_WORDING, _COVERAGE, _IDENTIFIERS, _PERIOD = 0.3, 0.2, 0.5, 0.5
# A few words are easily the wrong ones, while many pin a record down. So the meaning's weight
# falls as the query's terms grow in number.
_TERM_COUNTS, _MEANING = (4, 12), (1.2, 0.45)
# What was saved on purpose outranks a tool call that says the same.
_SAVED_BONUS = 0.25
_RRF_OFFSET, _RRF_WORDING, _RRF_MEANING, _RRF_PER_SESSION = 60, 0.4, 0.6, 3

# A hit far behind the best is noise, however relevant it would be alone.
_SHARE_OF_BEST = 0.15


@dataclass(frozen=True, slots=True)
class Ranking:
    """Parallel arrays, best first. A score is the sum of its signals."""

    seqs: list[int]
    scores: list[float]
    signals: dict[str, Scores]
    # How many other records have exactly the same words.
    repeats: list[int]
    # The indexed terms that matched, with their weights.
    terms: dict[str, float]
    # How close each is in meaning, or None without vectors.
    similarities: list[float | None]


NOTHING = Ranking([], [], {}, [], {}, [])


def rank(
    index: SearchIndex,
    question: Question,
    scope: Mask,
    count: int,
    *,
    fusion: Fusion = "score",
    floor: relevance.Floor = "usual",
) -> Ranking:
    """The best `count` rows. After them come those that may hold the query's quotation."""
    if not scope.any():
        return NOTHING
    found = gather(index, question, scope, max(_DEPTH, count))
    near = conversation.neighbours(index, found.rows)
    on_topic, shown = relevance.judge(index, question, found, near, floor)
    if fusion == "rrf":
        signals = _reciprocal_ranks(found)
    else:
        # A note that merely shares a word must not be lifted above the work that was asked about.
        shows_work = (shown & ~found.is_note).any()
        signals = _fused_scores(index, question, found, near, on_topic | ~shows_work)
    scores = np.sum(list(signals.values()), axis=0)
    is_complete = (found.matches.credit == 1).all(axis=0)
    keeps_up = scores >= _SHARE_OF_BEST * scores.max(where=shown, initial=0)
    places = np.flatnonzero(shown & (is_complete | keeps_up))
    rows = found.rows[places]
    places = places[np.lexsort((-rows, -index["time"][rows], -scores[places].round(5)))]
    places, repeats = _without_repeats(index, found.rows, places)
    if fusion == "rrf":
        order = _spread_over_sessions(index["session"][found.rows[places]])
        places, repeats = places[order], repeats[order]
    kept = np.arange(len(places)) < count
    if question.quotation and fusion == "score":
        kept |= is_complete[places]
    places, repeats = places[kept], repeats[kept]
    return Ranking(
        seqs=index["seq"][found.rows[places]].tolist(),
        scores=scores[places].tolist(),
        signals={name: values[places] for name, values in signals.items()},
        repeats=repeats.tolist(),
        terms=found.keywords.matched_terms,
        similarities=[
            float(found.similarity[place]) if found.embedded[place] else None for place in places
        ],
    )


def _fused_scores(
    index: SearchIndex, question: Question, found: Candidates, near: dict[int, Rows], may_lead: Mask
) -> dict[str, Scores]:
    # Where there is no vector, the wording stands in for the meaning.
    meaning = float(np.interp(len(question.terms), _TERM_COUNTS, _MEANING)) * found.meaning
    signals = {
        "keywords": _WORDING * found.wording
        + _COVERAGE * found.coverage
        + meaning * ~found.embedded,
        "meaning": meaning * found.embedded,
        "identifier": _IDENTIFIERS * found.identifiers,
        "date": _PERIOD * found.in_period,
    }
    own = np.sum(list(signals.values()), axis=0)
    is_turn = index["turn"][found.rows]
    if question.only_period:
        signals["context"] = _SAVED_BONUS / 2 * own * is_turn
    elif np.count_nonzero(is_turn) > 1:
        as_turns = conversation.turn_signals(index, question, found, near)
        total = np.sum(list(as_turns.values()), axis=0)
        # Context decides which turn leads, but never lifts it above the best turn's own match.
        # Squaring keeps the rest of a session from trailing closely behind it.
        scale = total / total[is_turn].max() ** 2 * own[is_turn].max()
        signals = {
            name: np.where(is_turn, as_turns.get(name, 0) * scale, signals.get(name, 0))
            for name in signals | as_turns
        }
    is_saved = ~index["captured"][found.rows]
    signals["saved"] = _SAVED_BONUS * own * is_saved
    if not question.only_period:
        scores = np.sum(list(signals.values()), axis=0)
        most, shares = sessions.support(index, question, found.rows, own, scores)
        # A note needs no session to speak for it.
        signals["saved"] += scores * most * (found.is_note & may_lead)
        signals["session"] = scores * most * shares * ~found.is_note
    return signals


def _reciprocal_ranks(found: Candidates) -> dict[str, Scores]:
    def reciprocal(scores: Scores) -> Scores:
        ranks = np.argsort(np.argsort(-scores, kind="stable")) + 1
        return np.where(scores > 0, 1 / (_RRF_OFFSET + ranks), 0)

    return {
        "keywords": _RRF_WORDING * reciprocal(found.wording),
        "meaning": _RRF_MEANING * reciprocal(found.similarity),
    }


def _spread_over_sessions(its_sessions: Rows) -> Rows:
    """Move a session's hits beyond its first few to the end."""
    seen: Counter[int] = Counter()
    surplus = []
    for session in its_sessions.tolist():
        seen[session] += 1
        surplus.append(session != 0 and seen[session] > _RRF_PER_SESSION)
    return np.argsort(surplus, kind="stable")


def _without_repeats(index: SearchIndex, rows: Rows, places: Rows) -> tuple[Rows, Rows]:
    """Keep the first of the captured records that have the same words in the same project."""
    chosen = rows[places]
    same = index["fingerprint"][chosen] ^ index["project"][chosen]
    keys = np.where(index["captured"][chosen], same, chosen)
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    order = np.argsort(first)
    return places[first[order]], counts[order] - 1
