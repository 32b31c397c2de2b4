"""Array types and steps that the index and the ranking share."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]
Scores = NDArray[np.floating[Any]]

T = TypeVar("T", bound=np.generic)


def with_room(array: NDArray[T], size: int) -> NDArray[T]:
    """Return the array, or a zero-padded copy if it has fewer than `size` rows."""
    if size <= len(array):
        return array
    grown = np.zeros((max(size, 2 * len(array)), *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown


def best(rows: Rows, scores: NDArray[Any], count: int) -> Rows:
    """The rows with the highest scores, in no order. Of equals, the later rows are taken."""
    if len(rows) <= count:
        return rows
    threshold = np.partition(scores, -count)[-count]
    above = rows[scores > threshold]
    return np.concatenate([above, rows[scores == threshold][len(above) - count :]])


def relative(scores: Scores, at_least: float = 1e-6) -> Scores:
    """Scores as shares of the highest."""
    return scores / max(float(scores.max(initial=0)), at_least)
