"""Ranks the turns of a conversation, where an answer rarely repeats the words of its question."""

import numpy as np

from agentmemory.search.index.arrays import Rows, Scores, relative
from agentmemory.search.index.search_index import SearchIndex, term_code
from agentmemory.search.rank.candidates import Candidates
from agentmemory.search.rank.question import Question

# How much a turn borrows from the one that many places before (-) or after (+) it.
_BORROWED = {-1: 0.8, -2: 0.6, 1: 0.5, 2: 0.4}
# A long turn has more to tell, so length costs it less than it costs other records.
_LENGTH_PENALTY = 0.3
_FULL_LENGTH = 60
_FULL_MENTIONS = 6


def neighbours(index: SearchIndex, rows: Rows) -> dict[int, Rows]:
    """For each distance, where a row's neighbour is among the rows, or 0 if it is not there."""
    before, after = index["previous"][rows], index["next"][rows]
    linked = {-1: before, -2: index["previous"][before], 1: after, 2: index["next"][after]}
    places = {}
    for distance, others in linked.items():
        place = rows.searchsorted(others) % len(rows)
        places[distance] = np.where(rows[place] == others, place, 0)
    return places


def turn_signals(
    index: SearchIndex, question: Question, found: Candidates, near: dict[int, Rows]
) -> dict[str, Scores]:
    """Score each candidate as a turn. Every feature runs from 0 to 1 before its weight.

    The weights were fitted on three of LoCoMo's conversations and checked on two others.
    """
    rows = found.rows
    is_turn = index["turn"][rows]
    wording, meaning = relative(found.wording * is_turn), relative(found.meaning * is_turn)
    match = (wording + meaning) / 2
    by_term = found.keywords.by_term(found.matches, rows, _LENGTH_PENALTY) * is_turn
    # Each query term counts once, wherever in the exchange it is said best.
    borrowed = [share * by_term[:, near[distance]] for distance, share in _BORROWED.items()]
    exchange = relative(np.maximum.reduce([by_term, *borrowed]).sum(axis=0))
    # The turn just before counts only when it asks something, as `answers`.
    nearby = relative(meaning[near[-2]] + meaning[near[1]] + meaning[near[2]] / 2)
    answers = (match * index["asks"][rows])[near[-1]]
    sessions = np.unique(index["session"][rows], return_inverse=True)[1]
    session_best = np.zeros(sessions.max() + 1, match.dtype)
    np.maximum.at(session_best, sessions, match)
    return {
        "keywords": 1.8 * found.coverage,
        "meaning": 1.1 * meaning,
        "date": 3.8 * found.in_period,
        "context": 3.7 * exchange + 0.9 * nearby + 2.0 * answers + session_best[sessions],
        "substance": _substance(index, question, rows),
    }


def _substance(index: SearchIndex, question: Question, rows: Rows) -> Scores:
    """How likely a turn is to hold the fact that is asked for, whatever its topic."""
    length = np.log1p(index["length"][rows].clip(0, _FULL_LENGTH)) / np.log1p(_FULL_LENGTH)
    mentions = index["first_person"][rows].clip(0, _FULL_MENTIONS).astype(np.float32)
    # In a log with names, such as "Ana: ...", the first word is the speaker.
    asked = np.fromiter(map(term_code, question.terms), np.int32)
    speaker_named = (index["first_term"][rows] == asked[:, None]).any(axis=0)
    return np.asarray(
        2.0 * length
        + 0.7 * np.log1p(mentions) / np.log1p(_FULL_MENTIONS)
        + 0.8 * speaker_named
        + (1.9 if question.asks_when else 0.3) * index["tells_time"][rows]
    )
