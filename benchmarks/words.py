"""Made-up text for loads."""

import itertools
import random

WORDS = [
    f"{stem}{number}" for number in range(4000) for stem in ("cart", "user", "page", "job", "db")
]
# Word frequencies fall off as in real text.
CUMULATIVE_WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def words(rng: random.Random, count: int) -> str:
    return " ".join(rng.choices(WORDS, cum_weights=CUMULATIVE_WEIGHTS, k=count))
