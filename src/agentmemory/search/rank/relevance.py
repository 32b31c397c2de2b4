"""Decides which candidates are relevant enough to show at all."""

from typing import Literal

import numpy as np

from agentmemory.search.index.arrays import Mask, Rows
from agentmemory.search.index.search_index import SearchIndex
from agentmemory.search.rank.candidates import Candidates
from agentmemory.search.rank.question import Question
from agentmemory.search.text.analyzer import names_one_thing

# `loose` is for callers that judge the hits themselves, and `strict` for text injected unasked.
Floor = Literal["loose", "usual", "strict"]

# The more records there are, the closer one of them comes to any query by chance.
_RECORDS, _CHANCE_SIMILARITY = np.log([5, 40, 6000]), (0.27, 0.32, 0.42)
_LOOSE_SIMILARITY = 0.24
# Holding half of the query, or two of its words, makes up for this much similarity.
_WORDS_ALLOWANCE = 0.18
_SHARE_OF_CLOSEST = 0.6
# Likewise, the more text there is, the more of a query some record holds by chance.
_WORDS, _CHANCE_COVERAGE = np.log([20_000, 400_000]), (0.2, 0.4)
_HALF_OF_THE_QUERY, _MOST_OF_THE_QUERY = 0.45, 0.7
# No record holds much of a long query, so there this many rare words will do.
_MANY_RARE_WORDS = 3


def relevant(
    index: SearchIndex, question: Question, found: Candidates, near: dict[int, Rows], floor: Floor
) -> Mask:
    """Nothing, unless some record is on the query's topic; then all with evidence of their own."""
    if floor == "strict":
        return _surely_relevant(found)
    if question.only_period:
        # A date may be the name of a version, too.
        return np.asarray((found.in_period == 1) | (found.identifiers > 0))
    has_word = (found.matches.credit == 1).any(axis=0)
    on_topic = _on_topic(question, found)
    if floor == "loose":
        on_topic |= has_word | (found.similarity >= _LOOSE_SIMILARITY)
    if not on_topic.any():
        return on_topic
    answers_a_hit = ((on_topic | has_word) & index["asks"][found.rows])[near[-1]]
    return np.asarray(on_topic | has_word | answers_a_hit)


def _on_topic(question: Question, found: Candidates) -> Mask:
    credit, importance = found.matches.credit, found.keywords.importance
    is_word = np.array([term.isalpha() for term in found.keywords.terms], np.bool_)
    is_identifier = np.array(list(map(names_one_thing, found.keywords.terms)), np.bool_)
    has_identifier = (credit == 1)[is_identifier & (importance > 0.5)].any(axis=0)
    # To a model one hash or ticket number looks much like another.
    similarity = found.similarity * is_word.any()
    chance = np.interp(np.log(found.keywords.records), _RECORDS, _CHANCE_SIMILARITY)
    some = np.interp(np.log(found.keywords.total_length), _WORDS, _CHANCE_COVERAGE)
    # Being from the named time counts as a word.
    words = np.count_nonzero(credit, axis=0) + (found.in_period == 1)
    several_words = (words >= 2) & (
        (found.coverage >= some) | (importance @ credit >= _MANY_RARE_WORDS)
    )
    # In other languages fewer of a question's empty words are known, and left out.
    half = _HALF_OF_THE_QUERY if question.is_english else max(some, _HALF_OF_THE_QUERY / 2)
    much_in_common = several_words | (found.coverage >= half)
    return np.asarray(
        (similarity >= max(chance, _SHARE_OF_CLOSEST * similarity.max()))
        | (much_in_common & (~found.embedded | (similarity >= chance - _WORDS_ALLOWANCE)))
        | (found.coverage >= _MOST_OF_THE_QUERY)
        | (credit > 0).all(axis=0) & (len(credit) > 0)
        | has_identifier
    )


def _surely_relevant(found: Candidates) -> Mask:
    """The fewer words in common, the closer the meaning."""
    words = np.count_nonzero(found.matches.credit, axis=0)
    rare_words = found.keywords.importance @ found.matches.credit
    much_in_common = (words >= 2) & ((found.coverage >= 0.5) | (rare_words >= _MANY_RARE_WORDS))
    needed = np.select([much_in_common, words >= 2, words == 1], [0.2, 0.3, 0.38], default=0.5)
    return np.where(found.embedded, found.similarity >= needed, much_in_common)
