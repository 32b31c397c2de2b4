"""Measuring, shortening and fingerprinting text."""

import hashlib

CHARACTERS_PER_TOKEN = 3


def count_tokens(text: str) -> int:
    """The cautious estimate that clients of the Node server expect."""
    return -(-len(text) // CHARACTERS_PER_TOKEN)


def shorten(text: str, limit: int) -> str:
    """Cut to at most `limit` characters, at a word's end where there is one, and mark the cut."""
    if len(text) <= limit:
        return text
    cut = text[: max(limit - 1, 0)]
    space = cut.rfind(" ")
    return (cut[:space] if space > limit * 0.7 else cut).rstrip() + "…"


def one_line(text: str, limit: int) -> str:
    return shorten(" ".join(text[: limit * 8].split()), limit)


def digest(*parts: str | None) -> str:
    """Sixteen hex digits that stand for these texts, for ids and tags."""
    return hashlib.sha256("\0".join(part or "" for part in parts).encode()).hexdigest()[:16]


def head_and_tail(text: str, limit: int) -> str:
    """Output says what it is at the start and how it went at the end."""
    if len(text) <= limit:
        return text
    half = max(limit // 2 - 20, 1)
    return f"{text[:half]}\n[… {len(text) - 2 * half} characters cut …]\n{text[-half:]}"


def listed(names: list[str], most: int) -> str:
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest} more" if rest > 0 else "")
