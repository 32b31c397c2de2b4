"""Shortens text, JSON and paths without losing what a reader looks for."""

from typing import Any


def head_and_tail(text: str, limit: int) -> str:
    """Output says what it is at the start and how it went at the end."""
    if len(text) <= limit:
        return text
    half = max(limit // 2 - 20, 1)
    return f"{text[:half]}\n[… {len(text) - 2 * half} characters cut …]\n{text[-half:]}"


def bounded(value: Any, limit: int) -> Any:
    """A JSON value of about `limit` characters at most, with its shape kept where possible."""
    if isinstance(value, str):
        return head_and_tail(value, limit)
    if not isinstance(value, dict | list) or _size(value) <= limit:
        return value
    items = list(value.items() if isinstance(value, dict) else enumerate(value))
    room = max(limit // 100, 2)
    if len(items) > room:
        note = ("…", f"[… {len(items) - room} items cut …]")
        items = [*items[: room // 2], note, *items[-(room // 2) :]]
    # Small parts stay whole, and the large ones share what is left.
    kept = {}
    for done, (key, part) in enumerate(sorted(items, key=lambda item: _size(item[1]))):
        kept[key] = bounded(part, max(limit // (len(items) - done), 80))
        limit -= _size(kept[key])
    if isinstance(value, dict):
        return {str(key)[:200]: kept[key] for key, _ in items}
    return [kept[key] for key, _ in items]


def relative_path(path: str, folder: str) -> str:
    """The path as the project knows it, so that worktrees and clones agree."""
    slashed, root = path.replace("\\", "/"), folder.replace("\\", "/").rstrip("/") + "/"
    if root != "/" and slashed.lower().startswith(root.lower()):
        return slashed[len(root) :] or "."
    return path.removeprefix("./")


def listed(names: list[str], most: int) -> str:
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest} more" if rest > 0 else "")


def _size(value: object) -> int:
    if isinstance(value, dict):
        return sum(len(key) + _size(part) for key, part in value.items()) + 2
    if isinstance(value, list):
        return sum(map(_size, value)) + 2
    return len(value) + 2 if isinstance(value, str) else 8
