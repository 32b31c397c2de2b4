"""Decides which candidates are relevant enough to show at all."""

import numpy as np

from agentmemory.search.index.arrays import Mask, Rows
from agentmemory.search.index.search_index import SearchIndex
from agentmemory.search.rank.candidates import Candidates
from agentmemory.search.rank.question import Question

# The more records there are, the closer one of them comes to any query by chance.
_RECORDS, _CHANCE_SIMILARITY = np.log([10, 3000]), (0.24, 0.35)
# Holding some of the query's words makes up for this much similarity.
_WORDS_ALLOWANCE = 0.07
_SHARE_OF_CLOSEST = 0.6
_SOME_OF_THE_QUERY, _HALF_OF_THE_QUERY = 0.3, 0.5


def relevant(
    index: SearchIndex, question: Question, found: Candidates, near: dict[int, Rows]
) -> Mask:
    """Nothing, unless some record is on the query's topic; then all with evidence of their own."""
    if question.only_period:
        # A date may be the name of a version, too.
        return np.asarray((found.in_period == 1) | (found.identifiers > 0))
    exact = found.matches.credit == 1
    has_word = exact.any(axis=0)
    is_word = np.array([term.isalpha() for term in found.keywords.terms], np.bool_)
    has_identifier = exact[~is_word & (found.keywords.importance > _HALF_OF_THE_QUERY)].any(axis=0)
    # To a model one hash or ticket number looks much like another.
    similarity = found.similarity * is_word.any()
    chance = np.interp(np.log(found.keywords.records), _RECORDS, _CHANCE_SIMILARITY)
    on_topic = (
        (similarity >= max(chance, _SHARE_OF_CLOSEST * similarity.max()))
        | (found.coverage >= _HALF_OF_THE_QUERY)
        | ((found.coverage >= _SOME_OF_THE_QUERY) & (similarity >= chance - _WORDS_ALLOWANCE))
        | has_identifier
        # With no vector to say otherwise, one shared word has to do.
        | (has_word & ~found.embedded)
    )
    if not on_topic.any():
        return np.asarray(on_topic)
    answers_a_hit = ((on_topic | has_word) & index["asks"][found.rows])[near[-1]]
    return np.asarray(on_topic | has_word | answers_a_hit)


def surely_relevant(found: Candidates) -> Mask:
    """For text that is injected unasked: the fewer words in common, the closer the meaning."""
    words = np.count_nonzero(found.matches.credit, axis=0)
    rare_words = found.keywords.importance @ found.matches.credit
    much_in_common = (words >= 2) & ((found.coverage >= _HALF_OF_THE_QUERY) | (rare_words >= 3))
    needed = np.select([much_in_common, words >= 2, words == 1], [0.2, 0.3, 0.38], default=0.5)
    return np.where(found.embedded, found.similarity >= needed, much_in_common)
