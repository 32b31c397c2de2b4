"""Ranks the turns of a conversation, where an answer rarely repeats the words of its question."""

import numpy as np

from agentmemory.search.arrays import Rows, Scores, relative
from agentmemory.search.candidates import Candidates
from agentmemory.search.index import SearchIndex
from agentmemory.search.question import Question

# How much a turn borrows from the one that many places before (-) or after (+) it.
_BORROWED = {-1: 0.8, -2: 0.6, 1: 0.5, 2: 0.4}
# A long turn has more to tell, so length costs it less than it costs other records.
_LENGTH_PENALTY = 0.3
_FULL_LENGTH = 60


def neighbours(index: SearchIndex, rows: Rows) -> dict[int, Rows]:
    """For each distance, where a row's neighbour is among the rows, or 0 if it is not there."""
    before, after = index["previous"][rows], index["next"][rows]
    linked = {-1: before, -2: index["previous"][before], 1: after, 2: index["next"][after]}
    places = {}
    for distance, others in linked.items():
        place = rows.searchsorted(others) % len(rows)
        places[distance] = np.where(rows[place] == others, place, 0)
    return places


def turn_features(
    index: SearchIndex, question: Question, found: Candidates, near: dict[int, Rows]
) -> dict[str, Scores]:
    """What is known of each candidate as a turn, each from 0 to 1."""
    rows = found.rows
    is_turn = index["turn"][rows]
    wording, meaning = relative(found.wording * is_turn), relative(found.meaning * is_turn)
    by_term = found.keywords.by_term(found.matches, rows, _LENGTH_PENALTY) * is_turn
    # Each query term counts once, wherever in the exchange it is said best.
    exchange = np.maximum.reduce(
        [by_term, *(w * by_term[:, near[d]] for d, w in _BORROWED.items())]
    )
    both = (wording + meaning) / 2
    asks = index["asks"][rows]
    sessions = np.unique(index["session"][rows], return_inverse=True)[1]
    session_best = np.zeros(sessions.max() + 1)
    np.maximum.at(session_best, sessions, both)
    session_terms = np.zeros((len(session_best), len(by_term)), np.float32)
    np.maximum.at(session_terms, sessions, by_term.T)
    return {
        "wording": wording,
        "meaning": meaning,
        "exchange": relative(exchange.sum(axis=0)),
        "nearby": relative(meaning[near[-2]] + meaning[near[1]] + 0.5 * meaning[near[2]]),
        "prev": meaning[near[-1]],
        "answers": (both * asks)[near[-1]],
        "session_best": session_best[sessions],
        "session_terms": relative(session_terms.sum(axis=1))[sessions],
        "period": found.in_period,
        "tells_when": index["tells_time"][rows] * float(question.asks_when),
        "tells_time": index["tells_time"][rows] * 1.0,
        "speaker": np.isin(index["first_term"][rows], list(map(hash, question.terms))) * 1.0,
        "states": 1.0 - asks,
        "first_person": np.log1p(index["first_person"][rows].clip(0, 6) * 1.0) / np.log(7),
        "length": np.log1p(index["length"][rows].clip(0, _FULL_LENGTH)) / np.log1p(_FULL_LENGTH),
        "opening": (index["previous"][index["previous"][index["previous"][rows]]] == 0) * 1.0,
        "coverage": found.coverage,
    }


W = dict(
    wording=0.5,
    meaning=1.5,
    exchange=3.4,
    nearby=0.8,
    answers=2.3,
    session_best=1.8,
    period=4.6,
    tells_when=1.9,
    speaker=1.0,
    states=0.5,
    first_person=1.0,
    length=1.0,
)


def turn_signals(
    index: SearchIndex, question: Question, found: Candidates, near: dict[int, Rows]
) -> dict[str, Scores]:
    features = turn_features(index, question, found, near)
    groups = {"wording": "keywords", "meaning": "meaning", "period": "date"}
    signals = {
        name: np.zeros(len(found.rows)) for name in ("keywords", "meaning", "date", "context")
    }
    for name, weight in W.items():
        signals[groups.get(name, "context")] += weight * features[name]
    return signals
