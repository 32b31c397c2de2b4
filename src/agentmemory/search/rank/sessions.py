"""Lifts the hits of a session that was about the query, above a passing mention in another."""

import numpy as np

from agentmemory.search.index.arrays import Rows, Scores, relative
from agentmemory.search.index.search_index import SearchIndex
from agentmemory.search.rank.question import Question

# A tool shows whatever is in the project. What was asked and answered shows what was worked on.
_TOOL_CALL = 0.15
# A few close matches outweigh many loose ones.
_CLOSENESS = 3
# The most that a session adds to its best hit, and how fast that falls for its further hits.
_FOR_ONE_ANSWER = 1.5, 0.15
_FOR_A_LIST = 0.75, 0.8


def support(
    index: SearchIndex, question: Question, rows: Rows, own: Scores, scores: Scores
) -> tuple[float, Scores]:
    """The most that a session may add to a score, as a factor, and each row's share of that.

    `own` is each row's match by itself, and `scores` what it is ranked by so far.
    """
    sessions, captured = index["session"][rows], index["captured"][rows]
    places = np.unique(sessions, return_inverse=True)[1]
    evidence = own**_CLOSENESS * np.where(captured & ~index["turn"][rows], _TOOL_CALL, 1)
    totals = np.bincount(places, evidence * (sessions != 0)).astype(np.float32)
    about = np.sqrt(relative(totals))[places]
    most, fall = _FOR_A_LIST if question.asks_for_list else _FOR_ONE_ANSWER
    return most, about * (1.0 + _places_in_session(places, scores)) ** -fall


def _places_in_session(sessions: Rows, scores: Scores) -> Rows:
    order = np.lexsort((-np.arange(len(scores)), -scores, sessions))
    places = np.empty_like(order)
    places[order] = np.arange(len(order)) - sessions[order].searchsorted(sessions[order])
    return places
