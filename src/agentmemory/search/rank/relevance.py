"""Decides which candidates are relevant enough to show at all."""

from typing import Literal, NamedTuple

import numpy as np

from agentmemory.search.index.arrays import Mask, Rows, Scores
from agentmemory.search.index.search_index import SearchIndex
from agentmemory.search.rank.candidates import Candidates
from agentmemory.search.rank.question import Question
from agentmemory.search.text.analyzer import names_one_thing

# `loose` is for callers that judge the hits themselves, and `strict` for text injected unasked.
Floor = Literal["loose", "usual", "strict"]

# The more records there are, the closer one of them comes to any query by chance.
_FEW_RECORDS = 40
_RECORDS, _CHANCE_SIMILARITY = np.log([5, _FEW_RECORDS, 6000]), (0.27, 0.32, 0.42)
_LOOSE_SIMILARITY = 0.24
# Holding half of the query, or two of its words, makes up for this much similarity.
_WORDS_ALLOWANCE = 0.18
_SHARE_OF_CLOSEST, _FAINT_SIMILARITY = 0.6, 0.2
# Likewise, the more text there is, the more of a query some record holds by chance.
_WORDS, _CHANCE_COVERAGE = np.log([20_000, 400_000]), (0.2, 0.4)
_HALF_OF_THE_QUERY, _MOST_OF_THE_QUERY = 0.45, 0.7
# No record holds much of a long query, so there this many rare words will do.
_MANY_RARE_WORDS = 3
# What these add to the bar. Code and logs resemble any question about software a little, and a
# record about some other cache is no answer to a question about Redis.
_TOOL_CALL, _WITHOUT_THE_NAME = 0.1, 0.15
# Captured work holds a look-alike of nearly any word, such as "refer" for "referral". They count
# there only for a query this short, or when the record has the whole query.
_MOST_TERMS_WITH_GUESSES = 2


class Relevance(NamedTuple):
    # The rows that would be hits even if they were the only ones, and all that may be shown.
    on_topic: Mask
    shown: Mask


def judge(
    index: SearchIndex, question: Question, found: Candidates, near: dict[int, Rows], floor: Floor
) -> Relevance:
    """Nothing is shown unless some record is on the query's topic; then all with some evidence."""
    if floor == "strict":
        sure = _surely_relevant(found)
        return Relevance(sure, sure)
    if question.only_period:
        # A date may be the name of a version, too.
        dated = (found.in_period == 1) | (found.identifiers > 0)
        return Relevance(dated, dated)
    has_word = (found.matches.credit == 1).any(axis=0)
    # To a model one hash or ticket number looks much like another.
    similarity = found.similarity * any(term.isalpha() for term in found.keywords.terms)
    is_close = similarity >= max(_FAINT_SIMILARITY, _SHARE_OF_CLOSEST * similarity.max())
    on_topic = _on_topic(index, question, found, similarity, is_close)
    if floor == "loose":
        on_topic |= has_word | (found.similarity >= _LOOSE_SIMILARITY)
    answers_a_hit = ((on_topic | has_word) & index["asks"][found.rows])[near[-1]]
    return Relevance(on_topic, (on_topic | has_word | is_close | answers_a_hit) & on_topic.any())


def _on_topic(
    index: SearchIndex, question: Question, found: Candidates, similarity: Scores, is_close: Mask
) -> Mask:
    terms, importance = found.keywords.terms, found.keywords.importance
    credit = found.matches.credit
    has_all = (credit > 0).all(axis=0) & (len(terms) > 0)
    is_identifier = np.array(list(map(names_one_thing, terms)), np.bool_)
    has_identifier = (credit == 1)[is_identifier & (importance > 0.5)].any(axis=0)
    if len(terms) > _MOST_TERMS_WITH_GUESSES:
        credit = np.where(found.is_note, credit, found.matches.without_guesses())
    rare_words = importance @ credit
    coverage = rare_words / max(importance.sum(), 1e-6)

    names = question.names()
    is_name = np.array([term in names for term in terms], np.bool_)
    doubt = _WITHOUT_THE_NAME * (is_name.any() & ~credit[is_name].any(axis=0))
    is_tool_call = index["captured"][found.rows] & ~index["turn"][found.rows]
    chance, some = _by_chance(index, found)
    chance += doubt + _TOOL_CALL * is_tool_call
    # Being from the named time counts as a word.
    words = np.count_nonzero(credit, axis=0) + (found.in_period == 1)
    several_words = (words >= 2) & ((coverage >= some + doubt) | (rare_words >= _MANY_RARE_WORDS))
    # In other languages fewer of a question's empty words are known, and left out.
    half = _HALF_OF_THE_QUERY if question.is_english else np.maximum(some, _HALF_OF_THE_QUERY / 2)
    much_in_common = several_words | (coverage >= half + doubt)
    return np.asarray(
        (is_close & (similarity >= chance))
        | (much_in_common & (~found.embedded | (similarity >= chance - _WORDS_ALLOWANCE)))
        | (coverage >= _MOST_OF_THE_QUERY + doubt)
        | has_all
        | has_identifier
    )


def _by_chance(index: SearchIndex, found: Candidates) -> tuple[Scores, Scores]:
    """For each row, the similarity and the coverage that one of its peers may reach by chance.

    A note's peers are the other notes, so that it is not lost as captured work piles up.
    """
    records, notes = found.keywords.records, found.notes
    counts = records, max(len(notes), min(records, _FEW_RECORDS))
    lengths = found.keywords.total_length, max(index["length"][notes].sum(), 1)
    is_note = found.is_note.astype(np.intp)
    return (
        np.interp(np.log(counts), _RECORDS, _CHANCE_SIMILARITY).astype(np.float32)[is_note],
        np.interp(np.log(lengths), _WORDS, _CHANCE_COVERAGE).astype(np.float32)[is_note],
    )


def _surely_relevant(found: Candidates) -> Mask:
    """The fewer words in common, the closer the meaning."""
    words = np.count_nonzero(found.matches.credit, axis=0)
    rare_words = found.keywords.importance @ found.matches.credit
    much_in_common = (words >= 2) & ((found.coverage >= 0.5) | (rare_words >= _MANY_RARE_WORDS))
    needed = np.select([much_in_common, words >= 2, words == 1], [0.2, 0.3, 0.38], default=0.5)
    return np.where(found.embedded, found.similarity >= needed, much_in_common)
