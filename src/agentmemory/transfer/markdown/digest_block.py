"""The block that `agentmemory digest` keeps in someone else's file."""

import codecs
import json
import re
from pathlib import Path

from agentmemory.common.errors import InvalidInputError
from agentmemory.common.files import read_text, write_atomically

START = "<!-- agentmemory:start -->"
END = "<!-- agentmemory:end -->"
# In a fence, stored text is not rendered, and an agent does not follow an @path in it.
_FENCE = "~~~~"
_FRAME = f"{START}\n{_FENCE}text\n{{}}\n{_FENCE}\n{END}"
FRAME_LENGTH = len(_FRAME.format(""))

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_FENCE_LINE = re.compile(r" {0,3}(`{3,}(?!.*`)|~{3,})")


def write_block(path: Path, body: str) -> bool:
    """Put text between the markers, adding them at the end if needed. Return whether it changed.

    Every byte outside the markers stays, so the file is not read as normalized text.
    """
    data = path.read_bytes() if path.exists() else b""
    if data:
        read_text(path)  # Refuses what is not text.
    encoding = _exact_encoding(data)
    text = data.decode(encoding)
    newline = line_end[0] if (line_end := re.search(r"\r\n?|\n", text)) else "\n"
    body = body.replace(_FENCE, "~ ~~").replace("<!--", "‹!--")
    block = newline.join(re.split(r"\r\n?|\n", _FRAME.format(body)))
    try:
        span = _block_span(text)
    except InvalidInputError as error:
        raise InvalidInputError(f"{path} was left alone: {error}") from None
    if span:
        new = text[: span[0]] + block + text[span[1] :]
    else:
        gap = "" if not text.strip("\ufeff") else newline * (1 if text.endswith(newline) else 2)
        new = text + gap + block + newline
    if new != text:
        write_atomically(path, new.encode(encoding))
    return new != text


def without_block(text: str) -> str:
    span = _block_span(text)
    return text[: span[0]] + text[span[1] :] if span else text


def _exact_encoding(data: bytes) -> str:
    """The codec that leaves a byte-order mark in the text, so that it is written back."""
    name = json.detect_encoding(data).removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        return f"{name}-le" if data.startswith(codecs.BOM_UTF16_LE) else f"{name}-be"
    return name


def _block_span(text: str) -> tuple[int, int] | None:
    markers: list[tuple[str, int]] = []
    # Markers in a code example are not ours, unless its fence is never closed.
    fenced: list[tuple[str, int]] = []
    fence = ""
    for line in _LINE.finditer(text):
        content = line[0].lstrip("\ufeff").strip()
        if content in (START, END):
            marker = (content, line.start() + line[0].index(content))
            (fenced if fence else markers).append(marker)
        elif found := _FENCE_LINE.match(line[0].lstrip("\ufeff")):
            if not fence:
                fence = found[1]
            elif content.startswith(fence) and content == found[1]:
                fence, fenced = "", []
    markers += fenced
    if not markers:
        return None
    if [name for name, _ in markers] != [START, END]:
        raise InvalidInputError(f"it needs one {START} line and then one {END} line, or neither.")
    return markers[0][1], markers[1][1] + len(END)
