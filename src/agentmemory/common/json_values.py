"""JSON values of any shape: checking them, shortening them and reading them as text."""

import re
from typing import Any

from agentmemory.common.errors import InvalidInputError
from agentmemory.common.text import head_and_tail


def bounded(value: Any, limit: int) -> Any:
    """A JSON value of about `limit` characters at most, with its shape kept where possible."""
    if isinstance(value, str):
        return head_and_tail(value, limit)
    if not isinstance(value, dict | list) or size_of(value) <= limit:
        return value
    items = list(value.items() if isinstance(value, dict) else enumerate(value))
    room = max(limit // 100, 2)
    if len(items) > room:
        note = ("…", f"[… {len(items) - room} items cut …]")
        items = [*items[: room // 2], note, *items[-(room // 2) :]]
    # Small parts stay whole, and the large ones share what is left.
    kept = {}
    for done, (key, part) in enumerate(sorted(items, key=lambda item: size_of(item[1]))):
        kept[key] = bounded(part, max(limit // (len(items) - done), 80))
        limit -= size_of(kept[key])
    if isinstance(value, dict):
        return {str(key)[:200]: kept[key] for key, _ in items}
    return [kept[key] for key, _ in items]


def size_of(value: object) -> int:
    """About how many characters it takes as JSON."""
    if isinstance(value, str):
        return len(value) + 2
    if isinstance(value, dict):
        return sum(map(len, value)) + sum(map(size_of, value.values())) + 2
    return sum(map(size_of, value)) + 2 if isinstance(value, list) else 8


MAX_NESTING = 64


_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def well_formed(value: Any, depth: int = 0) -> Any:
    """Refuse runaway nesting, and mend the half characters that Node leaves when it cuts text."""
    if isinstance(value, str):
        return value if value.isascii() else _whole_characters(value)
    if depth > MAX_NESTING:
        raise InvalidInputError(f"The JSON is nested more than {MAX_NESTING} deep; flatten it.")
    if isinstance(value, list):
        return [well_formed(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {well_formed(key): well_formed(item, depth + 1) for key, item in value.items()}
    return value


def _whole_characters(text: str) -> str:
    try:
        text.encode()  # Several times quicker than looking for them.
    except UnicodeEncodeError:
        return _LONE_SURROGATE.sub("\ufffd", text)
    return text


def as_text(value: object) -> str:
    """Every string and number in a JSON value, one a line."""
    if type(value) is str:
        return value
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(filter(None, map(as_text, value)))
    return "" if value is None or isinstance(value, bool) else str(value)
