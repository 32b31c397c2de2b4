"""Cutting long work into transactions short enough that no other writer notices them."""

import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

_SECONDS = 0.015
# A slice has costs of its own, which fewer items would not lower.
_FEWEST, _MOST = 10, 500


def slices(items: Iterable[T]) -> Iterator[list[T]]:
    """Yield the items in lists, each sized so that the loop's body takes about 15 ms.

    Open one transaction for each. Items are drawn between them, outside the write lock.
    """
    remaining, size = iter(items), _FEWEST
    while part := list(islice(remaining, size)):
        began = time.perf_counter()
        yield part
        fitting = int(size * _SECONDS / max(time.perf_counter() - began, 1e-6))
        size = max(_FEWEST, min(fitting, size * 2, _MOST))
