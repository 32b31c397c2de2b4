"""What redacted text is replaced with, and how a rule says where."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

PRIVATE = "[REDACTED]"
SECRET = "[REDACTED_SECRET]"

# Patterns compile on first use, which keeps the hook's start-up short.
compiled = cache(re.compile)


class Span(NamedTuple):
    start: int
    end: int
    mask: str = SECRET


def merged(spans: Iterable[Span]) -> list[Span]:
    """The spans in order, with those that overlap joined under the first one's mask."""
    result: list[Span] = []
    for span in sorted(spans, key=lambda each: (each.start, -each.end)):
        if result and span.start < result[-1].end:
            result[-1] = result[-1]._replace(end=max(span.end, result[-1].end))
        else:
            result.append(span)
    return result


def masked(text: str, spans: Iterable[Span]) -> str:
    """`spans` are in order and do not overlap."""
    kept, copied = [], 0
    for start, end, mask in spans:
        kept += [text[copied:start], mask]
        copied = end
    return "".join(kept) + text[copied:]


def line_end(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end


def line_before(text: str, position: int, longest: int = 240) -> str:
    """The line up to this position. The limit keeps the work linear on one endless line."""
    return text[max(0, position - longest) : position].rpartition("\n")[2]
