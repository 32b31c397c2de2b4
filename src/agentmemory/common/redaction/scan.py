"""Runs every rule over one text, and says where its secrets and private spans are.

Each rule waits for a plain substring, so ordinary text costs little, and none reads far beyond
where it starts unless it also skips what it has read, so the time is linear in the input.
"""

from collections.abc import Iterator

from agentmemory.common.redaction import (
    assignments,
    documents,
    logins,
    names,
    shapes,
    tables,
    views,
)
from agentmemory.common.redaction.masks import PRIVATE, Span, compiled, merged

_ALL_HINTS = {
    *("<private>", "private key", "insert into"),
    *(*names.HINTS, *logins.HINTS, *documents.MARK_HINTS),
}
# Looking for hints is most of the work on ordinary text. A hint that is listed under another, or
# contains one, is looked for only where that one is found.
_IMPLIED_BY = {
    "://": ("hooks.slack.com/", "/webhook", "telegram.org/bot"),
    "auth": ("-cli",),
    "@": ("@tcp(", "jdbc:", "sqlplus"),
    "value": tuple(set(documents.MARK_HINTS) - {"secret"}),
    **dict.fromkeys(("key", "token", "secret"), ("insert into",)),
    **dict.fromkeys(("pass", "pw"), ("insert into", "={")),
}
# These are of use only in a command that has a flag.
_NEED_A_FLAG = (*logins.FLAG_HINTS, "-asplaintext")
_FLAG = r"""-(?:(?<=[\s"']-)|(?<=\\[nt]-))-?[a-z]"""
_GATES = {"ps", *_IMPLIED_BY, *_ALL_HINTS}.difference(_NEED_A_FLAG, *_IMPLIED_BY.values())
_HINTS_BEHIND = {
    gate: {*_IMPLIED_BY.get(gate, ()), *(hint for hint in _ALL_HINTS if gate in hint)}
    for gate in _GATES
    if not any(other in gate for other in _GATES - {gate})
}
_WORD_CHARACTERS = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.~-"
_OUTLINE = bytes(ord("w" if code in _WORD_CHARACTERS else " ") for code in range(256))
_LONG_WORD = b"w" * shapes.SHORTEST_KEY

# After most names there plainly is no value: a call, or the next short word of a sentence.
_NO_VALUE = r"[)/]|\((?![\"'])|;\s| (?:and|the|in|of|on|if|as|by|a)[ ,.]|(?<=\.)\s|, [a-z]"
# JSON in a string in JSON in a string.
_DEEPEST_ESCAPING = 3
# An unclosed tag in quotes, or followed by the word "tag", is only being talked about.
_MENTION = r"""(?i)[`'"]|\s(?:tag|span|block|marker)s?\b"""


def find_spans(text: str) -> list[Span]:
    """What to mask, in order."""
    return merged(views.without_colour(text, _spans))


def has_hint(text: str) -> bool:
    """False means that no rule finds anything in this text, nor in any string escaped within it."""
    if "\\u00" in text or _has_escaped_slash(text) or _hints_in(_lowered(text)):
        return True
    return bool(_keys(text, _outline(text)))


def _has_escaped_slash(text: str) -> bool:
    """Escaping can break up the hints of an address and of a cookie jar."""
    return "\\" in text and ("\\/" in text or "\\t/" in text)


def _hints_in(lowered: str) -> set[str]:
    is_there = lowered.__contains__
    gates = filter(is_there, _HINTS_BEHIND)
    found = {hint for gate in gates for hint in filter(is_there, _HINTS_BEHIND[gate])}
    if compiled(_FLAG).search(lowered):
        found.update(filter(is_there, _NEED_A_FLAG))
    return found


def _spans(text: str) -> list[Span]:
    found, spans = _hints_in(_lowered(text)), _keys(text, _outline(text))
    if _has_escaped_slash(text):
        found.update(("://", "e\t/"))
    if "<private>" in found:
        spans += _private_spans(text)
    return spans + _in_every_view(text, found, 0)


def _in_every_view(text: str, found: set[str], depth: int) -> list[Span]:
    if depth and not _has_escaped_slash(text):
        found = set(filter(_lowered(text).__contains__, found))
    if not found:
        return []
    spans = views.without_gutter(text, lambda lines: _in_context(lines, found))
    spans += views.in_argument_lists(text, lambda words: _in_context(words, found))
    if "private key" in found:
        spans += shapes.private_keys(text)
    if depth < _DEEPEST_ESCAPING and "\\" in text:
        spans += views.in_escaped_lines(text, lambda inner: _in_every_view(inner, found, depth + 1))
    return spans


def _in_context(text: str, found: set[str]) -> list[Span]:
    """The secrets that only the text around them gives away."""
    lowered = _lowered(text)
    spans = [*logins.spans(text, lowered, found), *_named(text, _telling_words(lowered, found))]
    if "secret" in found:
        spans += documents.kubernetes_data(text)
    if "insert into" in found:
        spans += tables.inserted_values(text)
    if not found.isdisjoint(documents.MARK_HINTS) and "value" in lowered:
        spans += documents.marked_values(text, lowered)
    return spans


def _lowered(text: str) -> str:
    """In lower case and of the same length. As ASCII it is also quicker to search."""
    return text.lower() if text.isascii() else text.encode("ascii", "replace").lower().decode()


def _outline(text: str) -> bytes:
    """A `w` for each character of a word, else a space: quicker to search than any pattern."""
    return text.encode("ascii", "replace").translate(_OUTLINE) + b" "


def _keys(text: str, outline: bytes) -> list[Span]:
    spans: list[Span] = []
    end, may_be_key = 0, compiled(shapes.UNLIKE_A_NAME).search
    while (start := outline.find(_LONG_WORD, end)) >= 0:
        end = outline.find(b" ", start)
        if may_be_key(text, start, end):
            spans += shapes.keys_in(text, start, end)
    return spans


def _telling_words(lowered: str, found: set[str]) -> list[tuple[int, int]]:
    """Where each word that holds a name's hint starts and ends."""
    words, hints = set(), found.intersection(names.HINTS)
    outline = _outline(lowered) if hints else b""
    for hint in hints:
        end = 0
        while (position := lowered.find(hint, end)) >= 0:
            end = outline.find(b" ", position)
            words.add((outline.rfind(b" ", 0, position) + 1, end))
    return sorted(words)


def _named(text: str, words: list[tuple[int, int]]) -> Iterator[Span]:
    masked_until = table_end = 0
    is_idle = compiled(_NO_VALUE).match
    for start, end in words:
        if start < masked_until or is_idle(text, end):
            continue
        word = text[start:end]
        if len(word) == 3 and text[start - 1 : start] == " ":
            word = text[max(0, start - 14) : end] if word.lower() == "key" else word  # "API key".
        name = names.read_name(word)
        if name is None:
            continue
        span = assignments.value_after(text, start, end, name) or assignments.value_further_on(
            text, end, name
        )
        for each in [span] if span else documents.spans_near(text, start, end, name):
            masked_until = each.end
            yield each
        if start >= table_end:
            column, table_end = tables.column_spans(text, start, end)
            yield from column


def _private_spans(text: str) -> Iterator[Span]:
    """Spans may nest. One never closed runs to the end, as hooks cut long text anywhere."""
    depth = start = 0
    tags = list(compiled(r"(?i)<(/?)private>").finditer(text))
    last_closed = max((tag.start() for tag in tags if tag[1]), default=-1)
    for tag in tags:
        if not tag[1]:
            if tag.start() > last_closed and compiled(_MENTION).match(text, tag.end()):
                continue
            start = start if depth else tag.start()
            depth += 1
        elif depth:
            depth -= 1
            if depth == 0:
                yield Span(start, tag.end(), PRIVATE)
    if depth:
        yield Span(start, len(text), PRIVATE)
