"""How alike a request and some stored texts are, by the words that they share."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence


class Likeness:
    """Compares one set of terms with many texts, each of them terms joined by spaces."""

    def __init__(self, terms: Iterable[str], texts: Sequence[str]) -> None:
        wanted = set(terms)
        split = [text.split() for text in texts]
        # For each text, the terms that it shares.
        self.shared = [wanted.intersection(words) for words in split]
        holders = Counter(term for shared in self.shared for term in shared)
        # Near 1 for a term that no text holds, and near 0 for one that all do.
        self.rarity = {
            term: math.log(1 + len(texts) / (1 + holders[term])) / math.log(2 + len(texts))
            for term in wanted
        }
        whole = sum(rarity**2 for rarity in self.rarity.values())
        # For each text, from 0 to 1. Its own terms count as of middling rarity, which saves
        # weighing them all.
        self.scores = [
            sum(self.rarity[term] ** 2 for term in shared) / math.sqrt(whole * (1 + len(words) / 4))
            if shared
            else 0.0
            for shared, words in zip(self.shared, split, strict=True)
        ]
