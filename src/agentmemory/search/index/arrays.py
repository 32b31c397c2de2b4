"""Array types and steps that the index and the ranking share."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]
Scores = NDArray[np.floating[Any]]

# Row 0 holds no record and is never in scope, so it can stand for "none" in arrays of rows.
NO_ROW = 0
_SAMPLE_STEP = 23

T = TypeVar("T", bound=np.generic)


def with_room(array: NDArray[T], size: int) -> NDArray[T]:
    """Return the array, or a zero-padded copy if it has fewer than `size` rows."""
    if size <= len(array):
        return array
    grown = np.zeros((size + size // 16, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown


def best(rows: Rows, scores: NDArray[Any], count: int) -> Rows:
    """The rows with the highest scores, in no order. Of equals, the later rows are taken."""
    if len(rows) <= count:
        return rows
    threshold = np.partition(scores, -count)[-count]
    above = rows[scores > threshold]
    return np.concatenate([above, rows[scores == threshold][len(above) - count :]])


def best_positive(scores: NDArray[Any], count: int) -> Rows:
    """`best` of all the rows that score above zero, without ordering most of them."""
    sample = scores[::_SAMPLE_STEP]
    # Aims at twice as many rows as are wanted, and nearly always gets enough.
    depth = 2 * count // _SAMPLE_STEP + 4
    cut = np.sort(sample)[-depth] if len(sample) > depth else 0
    rows = np.flatnonzero(scores >= cut if cut > 0 else scores > 0)
    if len(rows) < count and cut > 0:
        rows = np.flatnonzero(scores > 0)
    return best(rows, scores[rows], count)


def relative(scores: Scores, at_least: float = 1e-6) -> Scores:
    """Scores as shares of the highest."""
    return scores / max(float(scores.max(initial=0)), at_least)
