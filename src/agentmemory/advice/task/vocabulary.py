"""What a file's text is about: its commonest terms, and how well those match a request."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from statistics import fmean

from agentmemory.search.text.analyzer import Analyzer

_WORDS_READ, _TERMS_KEPT = 300, 100
# BM25's usual k1 and b.
_SATURATION, _BY_LENGTH = 1.2, 0.75
# About what one rare term scores. A best match that is no better counts for half.
_WEAK_MATCH = 2


def vocabulary_of(words: Counter[str], analyzer: Analyzer) -> str:
    """The commonest terms of these words, each followed by its count: `refund 7 voucher 2`."""
    common = dict(words.most_common(_WORDS_READ))
    searchable = set(analyzer.query_terms(" ".join(common)))
    terms: Counter[str] = Counter()
    for word, count in common.items():
        for term in filter(searchable.__contains__, analyzer.plain_terms(word)):
            terms[term] += count
    return " ".join(f"{term} {count}" for term, count in terms.most_common(_TERMS_KEPT))


def match_vocabularies(terms: Set[str], readings: Mapping[str, Sequence[str]]) -> dict[str, float]:
    """Each file's BM25 score, scaled to lie between 0 and 1.

    A file has one vocabulary for each session that saw it, and each may have seen another part.
    """
    found: dict[str, Counter[str]] = {file: Counter() for file in readings}
    lengths: dict[str, int] = {}
    for file, vocabularies in readings.items():
        for parts in map(str.split, vocabularies):
            counts = dict(zip(parts[::2], map(int, parts[1::2]), strict=True))
            found[file] |= Counter({term: counts[term] for term in counts.keys() & terms})
            lengths[file] = max(lengths.get(file, 0), sum(counts.values()))
    holders = Counter(term for counts in found.values() for term in counts)
    if not holders:
        return dict.fromkeys(readings, 0.0)
    rarity = {term: math.log((len(readings) + 1) / (n + 0.5)) for term, n in holders.items()}
    usual_length = fmean(filter(None, lengths.values()))
    scores = {}
    for file, counts in found.items():
        halfway = _SATURATION * (1 - _BY_LENGTH + _BY_LENGTH * lengths.get(file, 0) / usual_length)
        scores[file] = math.fsum(rarity[term] * n / (n + halfway) for term, n in counts.items())
    whole = max(scores.values()) + _WEAK_MATCH
    return {file: score / whole for file, score in scores.items()}
