"""Measuring and shortening text."""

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
    # So many words are longer than the limit, and what follows them need not be split.
    words = text[: limit * 8].split(None, limit // 2 + 2)
    return shorten(" ".join(words), limit)


def head_and_tail(text: str, limit: int) -> str:
    """Cut the middle out of a long text. Output has its subject first and its result last."""
    if len(text) <= limit:
        return text
    half = max(limit // 2 - 20, 1)
    return f"{text[:half]}\n[… {len(text) - 2 * half} characters cut …]\n{text[-half:]}"


def listed(names: list[str], most: int) -> str:
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest} more" if rest > 0 else "")
