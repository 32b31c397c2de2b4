"""Text as it reads without its wrapping: colour codes, line numbers, a diff's marks, escapes.

The rules run on the plain form, and what they find is traced back to the text as it was given.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator

from agentmemory.common.redaction.masks import Span, compiled, line_end

Finder = Callable[[str], list[Span]]
Replacement = str | Callable[[re.Match[str]], str]

_COLOUR = r"(?:\x1b|\\u001[bB])\[[0-9;?]{0,40}[A-Za-z]"
# A line's number, or grep's path and number.
_GUTTER = r"\n(?: {0,8}+\d{1,7}+→| {1,8}+\d{1,7}+\t|\d{1,7}+[:%s-]|%s)"
_GREP_PATH = r"(?=[\w./-])[\w/-]{0,200}+\.[\w./-]{1,100}?[:-]\d{1,7}+[:-]"
_DIFF_MARK = r"\n(?:\+|-(?=  |[^ -]))(?!-[a-zA-Z])"
# A quote that is not escaped starts or ends the string, so it reads as a line break.
_ESCAPE = r"""\\(?:u[0-9a-fA-F]{4}|[nrt"'\\/])|\""""
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "": "\n"}


def without_colour(text: str, find: Finder) -> list[Span]:
    if "\x1b" in text or "\\u001" in text:
        return _seen_through(_COLOUR, "", text, find)
    return find(text)


def without_gutter(text: str, find: Finder) -> list[Span]:
    # A number and a tab may be a table's first column, unless even the first line has them.
    gutter = _GUTTER % (r"\t" if text[:1].isdigit() else "", _GREP_PATH)
    spans = _seen_through(
        gutter, "\n", "\n" + text, lambda lines: find(compiled(_DIFF_MARK).sub("\n ", lines))
    )
    return [Span(start - 1, end - 1, mask) for start, end, mask in spans]


def in_escaped_lines(text: str, find: Finder) -> Iterator[Span]:
    """A line may hold a whole document as one string."""
    return _in_lines(r"""\\[nt"/]""", _ESCAPE, _unescaped, text, find)


def in_argument_lists(text: str, find: Finder) -> Iterator[Span]:
    """A command may be written as a list of strings."""
    return _in_lines(r""", ?["']-""", r"""["'], ?["']|\[["']|["']\]""", " ", text, find)


def _in_lines(
    sign: str, pattern: str, replacement: Replacement, text: str, find: Finder
) -> Iterator[Span]:
    end = 0
    while match := compiled(sign).search(text, end):
        start, end = text.rfind("\n", 0, match.start()) + 1, line_end(text, match.end())
        for span in _seen_through(pattern, replacement, text[start:end], find):
            yield Span(start + span.start, start + span.end, span.mask)


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[0][1:]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)


def _seen_through(pattern: str, replacement: Replacement, text: str, find: Finder) -> list[Span]:
    """Find spans in the text with the pattern replaced by one character or none."""
    spans = find(compiled(pattern).sub(replacement, text))
    if not spans:
        return spans
    # Where each replacement starts and ends in the plain form, and the characters lost by then.
    starts, ends, lost = [], [], [0]
    for match in compiled(pattern).finditer(text):
        starts.append(match.start() - lost[-1])
        ends.append(starts[-1] + bool(replacement))
        lost.append(match.end() - ends[-1])
    return [
        Span(
            start + lost[bisect_right(ends, start)], end + lost[bisect_right(starts, end - 1)], mask
        )
        for start, end, mask in spans
    ]
