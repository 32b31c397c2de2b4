"""Masks secrets and `<private>` spans. Standard library only: the hook uses it before spooling.

Each rule first looks for a plain substring, so ordinary text costs little. No pattern rescans
what it has passed, so the time is linear in the input. Redacting twice changes nothing more.
"""

from typing import Any

from agentmemory.common.redaction import assignments, shapes
from agentmemory.common.redaction.masks import PRIVATE, SECRET, compiled

__all__ = ["PRIVATE", "SECRET", "may_hold_secret", "redact", "redact_json"]

_HINTS = ("<private>", *assignments.HINTS, *shapes.HINTS)
_COLOUR = r"(?:\x1b|\\u001[bB])\[[0-9;?]{0,40}[A-Za-z]"
# An unclosed tag in quotes, or followed by the word "tag", is only being talked about.
_MENTION = r"""(?i)[`'"]|\s(?:tag|span|block|marker)s?\b"""


def redact(text: str) -> str:
    if "\x1b" in text or "\\u001" in text:
        # Colour codes can stand inside a secret or its name. They go only if one is found.
        plain = compiled(_COLOUR).sub("", text)
        masked = _redact_plain(plain)
        return text if masked == plain else masked
    return _redact_plain(text)


def redact_json(value: Any) -> Any:
    """Redact every string in a JSON value, keys included, and values under a secret's name."""
    if isinstance(value, str):
        return redact(value) if len(value) > 8 else value
    if isinstance(value, list):
        # An argument list holds a flag's value in the next item.
        pairs = zip(["", *value], value, strict=False)
        return [_under(flag if _is_flag(flag) else "", item) for flag, item in pairs]
    if isinstance(value, dict):
        masked = {redact_json(key): _under(key, item) for key, item in value.items()}
        if isinstance(name := value.get("name"), str) and "value" in value and name.isupper():
            masked["value"] = _under(name, value["value"])  # A container's environment.
        return masked
    return value


def may_hold_secret(text: str) -> bool:
    """A quick test on serialised JSON: False means `redact_json` would change nothing."""
    return "\\u001" in text or any(map(text.lower().__contains__, _HINTS))


def _redact_plain(text: str) -> str:
    found = set(filter(text.lower().__contains__, _HINTS))
    if not found:
        return text
    if "<private>" in found:
        text = _mask_private_spans(text)
    return assignments.mask(shapes.mask(text, found), found)


def _is_flag(item: object) -> bool:
    return isinstance(item, str) and item.startswith("--") and "=" not in item


def _under(name: str, value: Any) -> Any:
    if isinstance(value, list) and assignments.is_secret_name(name):
        return [_under(name, item) for item in value]
    if isinstance(value, str | int) and assignments.holds_secret(name, value):
        return SECRET
    return redact_json(value)


def _mask_private_spans(text: str) -> str:
    """Spans may nest. One never closed runs to the end, as hooks cut long text anywhere."""
    kept, depth, position = [], 0, 0
    tags = list(compiled(r"(?i)<(/?)private>").finditer(text))
    last_closed = max((tag.start() for tag in tags if tag[1]), default=-1)
    for tag in tags:
        if not tag[1]:
            if tag.start() > last_closed and compiled(_MENTION).match(text, tag.end()):
                continue
            if depth == 0:
                kept += [text[position : tag.start()], PRIVATE]
            depth += 1
        elif depth:
            depth -= 1
            position = tag.end()
    return "".join(kept) + ("" if depth else text[position:])
