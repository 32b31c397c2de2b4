"""The plain ways to search, run in this process for comparison."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np
from nltk.stem import PorterStemmer
from rank_bm25 import BM25Okapi

_stem = cache(PorterStemmer().stem)


def porter_terms(text: str) -> list[str]:
    return [_stem(word) for word in re.findall(r"[^\W_]+", text.lower())]


def top(scores: np.ndarray, count: int) -> list[int]:
    chosen = np.argpartition(-scores, min(count, len(scores) - 1))[:count]
    return chosen[np.argsort(-scores[chosen], kind="stable")].tolist()


class Bm25:
    def __init__(self, texts: Sequence[str]) -> None:
        self._scorer = BM25Okapi([porter_terms(text) for text in texts], k1=1.2)

    def search(self, query: str, count: int) -> list[int]:
        return top(self._scorer.get_scores(porter_terms(query)), count)


def reciprocal_rank_fusion(
    by_keywords: Sequence[int], by_vector: Sequence[int], sessions: Sequence[str | None]
) -> list[int]:
    """As in the Node server: k = 60, weights 0.4 and 0.6, three hits a session, then the rest."""
    scores: Counter[int] = Counter()
    for weight, ranking in ((0.4, by_keywords), (0.6, by_vector)):
        scores.update({doc: weight / (60 + rank) for rank, doc in enumerate(ranking, 1)})
    seen: Counter[str | None] = Counter()
    first, surplus = [], []
    for doc, _ in scores.most_common():
        seen[sessions[doc]] += 1
        (surplus if sessions[doc] and seen[sessions[doc]] > 3 else first).append(doc)
    return first + surplus
