"""Streams the JSON lines of a transcript, whose format no agent promises to keep."""

import io
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

import zstandard
from pydantic_core import from_json

from agentmemory.agents.json_parts import Json, mapping
from agentmemory.common.json_values import MAX_NESTING

# A small piece, since each can unpack to many thousand times its size.
_PACKED_PIECE = 4096


class UnreadableTranscriptError(Exception):
    """The file could not be opened, unpacked or parsed at all."""


@dataclass
class TranscriptFile:
    """A file being read: knows how far it is, and counts the lines it had to skip."""

    path: Path
    broken_lines: int = 0
    # Runs a query on a SQLite file. Only the store can, so the importer passes this in.
    select: Callable[..., Iterator[tuple[Any, ...]]] | None = None
    _raw: BinaryIO | None = field(default=None, init=False)

    @property
    def position(self) -> int:
        """How many bytes have been read, or 0 while the file is not open."""
        return self._raw.tell() if self._raw and not self._raw.closed else 0

    def rows(self, query: str, *values: object) -> Iterator[tuple[Any, ...]]:
        if self.select is None:
            raise UnreadableTranscriptError("it is a database")
        return self.select(self.path, query, *values)

    def lines(self) -> Iterator[Json]:
        return (line for _, line in self.numbered_lines())

    def numbered_lines(self, mentioning: Sequence[str] = ("",)) -> Iterator[tuple[int, Json]]:
        """Only lines that hold one of the words are parsed, which is most of the work."""
        for number, line in enumerate(self._text()):
            if line.isspace() or not (line and any(map(line.__contains__, mentioning))):
                continue
            value = _parsed(line)
            if isinstance(value, dict) and not (_may_be_deep(line) and _too_deep(value)):
                yield number, value
            else:
                self.broken_lines += 1

    def document(self) -> Json:
        try:
            return mapping(json.loads("".join(self._text())))
        except (ValueError, RecursionError) as error:
            raise UnreadableTranscriptError(f"it is not valid JSON ({error})") from error

    def modified_at(self) -> str:
        """The best time for lines that carry none."""
        return datetime.fromtimestamp(self.path.stat().st_mtime, UTC).isoformat()

    def _text(self) -> Iterator[str]:
        try:
            with self.path.open("rb") as raw:
                self._raw = raw
                encoding = json.detect_encoding(raw.peek(4)[:4])
                packed = self.path.suffix == ".zst"
                yield from _unpacked(raw) if packed else io.TextIOWrapper(raw, encoding, "replace")
        except (OSError, zstandard.ZstdError) as error:
            raise UnreadableTranscriptError(str(error)) from error


def _unpacked(raw: BinaryIO) -> Iterator[str]:
    """Unpacked by hand, since the library's own reader ends in silence where a file is cut."""
    frame, rest = None, bytearray()
    while piece := raw.read(_PACKED_PIECE):
        while piece:
            if frame is None or frame.eof:
                frame = zstandard.ZstdDecompressor().decompressobj()
            data = frame.decompress(piece)
            piece = frame.unused_data if frame.eof else b""
            rest += data
            if b"\n" in data:
                *lines, rest = rest.split(b"\n")
                yield from (line.decode("utf-8-sig", "replace") for line in lines)
    if frame is None or not frame.eof:
        raise UnreadableTranscriptError("the compressed file is cut short; copy it again")
    yield rest.decode("utf-8-sig", "replace")


def _parsed(line: str) -> object:
    try:
        return from_json(line, allow_inf_nan=False)
    except ValueError:
        pass  # The slower parser also takes NaN, and the half characters that Node may leave.
    try:
        return json.loads(line, parse_constant=str)
    except (ValueError, RecursionError):
        return None


def _may_be_deep(line: str) -> bool:
    return line.count("{") + line.count("[") > MAX_NESTING


def _too_deep(line: Json) -> bool:
    level: list[Json | list[object]] = [line]
    for _ in range(MAX_NESTING):
        parts = (
            part for each in level for part in (each.values() if isinstance(each, dict) else each)
        )
        level = [part for part in parts if isinstance(part, dict | list)]
        if not level:
            return False
    return True
