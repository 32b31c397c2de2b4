"""BM25 over the rows in scope, with credit for misspellings and abbreviations."""

import math
from dataclasses import dataclass

import numpy as np

from agentmemory.search.index.arrays import Mask, Rows, Scores
from agentmemory.search.index.lexicon import is_word
from agentmemory.search.index.search_index import SearchIndex
from agentmemory.search.rank.question import Question
from agentmemory.search.text import english, glossary, languages

_K1 = 1.4
_B = 0.9
_REPEAT_EXPONENT = 0.7
# What a match earns when it is not the word that was asked for.
_CORRECTION = 0.8
_RELATED = 0.6
_LONGER_FORM = 0.5
_SHORTER_FORM = 0.45
# Longer queries have words to spare, and gain only noise from variants.
_MOST_TERMS_WITH_VARIANTS = 16
_MOST_TERMS = 200
_LEAST_IMPORTANCE = 0.25

_Postings = dict[str, tuple[Rows, Scores]]


@dataclass(frozen=True, slots=True)
class _Form:
    """Indexed terms that stand for one of the query's terms."""

    terms: list[str]
    slot: int
    credit: float
    idf: float
    rows: Rows
    counts: Scores


@dataclass(frozen=True, slots=True)
class Matches:
    """For each query term (first axis) and candidate (second axis), how the two match."""

    credit: Scores
    # IDF times credit, and the term's count in the candidate.
    weight: Scores
    counts: Scores

    def without_guesses(self) -> Scores:
        """The credit for the words themselves and the glossary's, and none for look-alikes."""
        return np.where((self.credit == 1) | (self.credit == _RELATED), self.credit, 0)


class KeywordScores:
    """Statistics come from the scope alone, so other projects and agents never sway a rank."""

    def __init__(self, index: SearchIndex, question: Question, scope: Mask) -> None:
        self._index = index
        self.records = int(np.count_nonzero(scope))
        self.total_length = float(index["length"] @ scope)
        self._mean_length = self.total_length / self.records
        self.terms = list(question.terms)[:_MOST_TERMS]
        found = index.postings.lookup([*self.terms, *languages.MARKS], scope)
        # The rows that are in each language, as far as their text tells.
        self.languages = {
            language: found[mark][0] for mark, language in languages.MARKS.items() if mark in found
        }
        self._forms = self._find_forms(question, scope, found)
        # How much of the query each term is: rare and absent terms count in full.
        self.importance = np.array(
            [_LEAST_IMPORTANCE if term in question.date_terms else 1 for term in self.terms],
            np.float32,
        )
        for form in self._forms:
            if form.credit == 1:
                rarity = max(form.idf / self._idf(1), _LEAST_IMPORTANCE)
                self.importance[form.slot] = min(rarity, self.importance[form.slot])

    @property
    def matched_terms(self) -> dict[str, float]:
        return {term: form.idf * form.credit for form in self._forms for term in form.terms}

    def rough_scores(self) -> Scores:
        """A score for every row, to choose candidates by. Variants of a term may add up here."""
        scores = np.zeros(self._index.size, np.float32)
        damping = self._damping(self._index["length"], _B)
        for form in self._forms:
            saturation = form.counts / (form.counts + damping[form.rows])
            scores[form.rows] += form.idf * form.credit * saturation
        return scores

    def matches(self, candidates: Rows) -> Matches:
        is_candidate = np.zeros(self._index.size, np.bool_)
        is_candidate[candidates] = True
        credit, weight, counts = np.zeros((3, len(self.terms), len(candidates)), np.float32)
        # The form with the most credit comes last, and overwrites the others.
        for form in sorted(self._forms, key=lambda form: (form.credit, form.idf)):
            found = np.flatnonzero(is_candidate[form.rows])
            cells = form.slot, candidates.searchsorted(form.rows[found])
            credit[cells], weight[cells] = form.credit, form.idf * form.credit
            counts[cells] = form.counts[found]
        return Matches(credit, weight, counts)

    def by_term(self, matches: Matches, candidates: Rows, length_penalty: float = _B) -> Scores:
        damping = self._damping(self._index["length"][candidates], length_penalty)
        return matches.weight * matches.counts / (matches.counts + damping)

    def _damping(self, lengths: Scores, length_penalty: float) -> Scores:
        return lengths * (_K1 * length_penalty / self._mean_length) + _K1 * (1 - length_penalty)

    def _idf(self, holders: int) -> float:
        return math.log(1 + (self.records - holders + 0.5) / (holders + 0.5))

    def _find_forms(self, question: Question, scope: Mask, found: _Postings) -> list[_Form]:
        stems = question.stems(self.languages)
        groups = [{1.0: [term, *stems.get(term, ())]} for term in self.terms]
        if len(self.terms) <= _MOST_TERMS_WITH_VARIANTS:
            for term, its_groups in zip(self.terms, groups, strict=True):
                its_groups |= self._variants(question, term, is_known=term in found)
        variants = {name for each in groups for names in each.values() for name in names}
        found = found | self._index.postings.lookup(list(variants.difference(self.terms)), scope)
        forms = []
        for slot, (term, its_groups) in enumerate(zip(self.terms, groups, strict=True)):
            own_holders = len(found[term][0]) if term in found else 0
            repeats = question.terms[term] ** _REPEAT_EXPONENT
            for credit, names in its_groups.items():
                if held := [name for name in names if name in found]:
                    rows, counts = _joined([found[name] for name in held])
                    # A rare variant of a common word is no better a clue than the word.
                    idf = self._idf(max(len(rows), own_holders)) * repeats
                    forms.append(_Form(held, slot, credit, idf, rows, counts))
        return forms

    def _variants(self, question: Question, term: str, *, is_known: bool) -> dict[float, list[str]]:
        """By their credit. All are listed, since the lexicon has other projects' words too."""
        lexicon, stem = self._index.lexicon, question.analyzer.stem
        related = {_RELATED: glossary.related_terms(stem).get(term, [])}
        if not is_word(term):
            return related
        variants = related | {
            _SHORTER_FORM: lexicon.shorter_forms(term),
            _LONGER_FORM: lexicon.longer_forms(term),
            _CORRECTION: [] if is_known else lexicon.corrections(question.spellings[term], stem),
        }
        return {
            credit: [name for name in names if name not in english.STOP_WORDS]
            for credit, names in variants.items()
        }


def _joined(postings: list[tuple[Rows, Scores]]) -> tuple[Rows, Scores]:
    if len(postings) == 1:
        return postings[0]
    rows, counts = map(np.concatenate, zip(*postings, strict=True))
    distinct, first = np.unique(rows, return_index=True)
    return distinct, counts[first]
