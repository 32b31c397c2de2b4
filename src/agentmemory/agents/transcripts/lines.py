"""Streams the JSON lines of a transcript, whose format no agent promises to keep."""

import io
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

import zstandard

from agentmemory.agents.json_parts import Json, mapping
from agentmemory.common.json_values import MAX_NESTING

# A small piece, since each can unpack to many thousand times its size.
_PACKED_PIECE = 4096


class UnreadableTranscriptError(Exception):
    """The file could not be opened, unpacked or parsed at all."""


@dataclass
class TranscriptFile:
    """A file being read: reports its progress and counts the lines it had to skip."""

    path: Path
    on_progress: Callable[[int], object] = lambda _position: None
    broken_lines: int = 0
    # Runs a query on a SQLite file. Only the store can, so the importer passes this in.
    select: Callable[..., Iterator[tuple[Any, ...]]] | None = None

    def rows(self, query: str, *values: object) -> Iterator[tuple[Any, ...]]:
        if self.select is None:
            raise UnreadableTranscriptError("it is a database")
        return self.select(self.path, query, *values)

    def lines(self) -> Iterator[Json]:
        for line in self._text():
            if not line.strip():
                continue
            try:
                value = json.loads(line, parse_constant=str)
            except (ValueError, RecursionError):
                value = None
            if isinstance(value, dict) and not _too_deep(value):
                yield value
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
                encoding = json.detect_encoding(raw.peek(4)[:4])
                packed = self.path.suffix == ".zst"
                for line in (
                    _unpacked(raw) if packed else io.TextIOWrapper(raw, encoding, "replace")
                ):
                    self.on_progress(raw.tell())
                    yield line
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
