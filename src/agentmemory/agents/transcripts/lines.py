"""Streams the JSON lines of a transcript, whose format no agent promises to keep."""

import io
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

import zstandard

Json = dict[str, Any]


class UnreadableTranscriptError(Exception):
    """The file could not be opened, unpacked or parsed at all."""


@dataclass
class TranscriptFile:
    """A file being read: reports its progress and counts the lines it had to skip."""

    path: Path
    on_progress: Callable[[int], object] = lambda _position: None
    broken_lines: int = 0

    def lines(self) -> Iterator[Json]:
        for line in self._text():
            if not line.strip():
                continue
            try:
                value = json.loads(line, parse_constant=str)
            except (ValueError, RecursionError):
                value = None
            if isinstance(value, dict):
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
                stream: BinaryIO = raw
                encoding = json.detect_encoding(raw.peek(4)[:4])
                if self.path.suffix == ".zst":
                    encoding = "utf-8-sig"
                    stream = zstandard.ZstdDecompressor().stream_reader(
                        raw, read_across_frames=True
                    )
                for line in io.TextIOWrapper(stream, encoding=encoding, errors="replace"):
                    self.on_progress(raw.tell())
                    yield line
        except (OSError, zstandard.ZstdError) as error:
            raise UnreadableTranscriptError(str(error)) from error


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def text_of(content: object) -> str:
    """The text of a string, a `{text}` part or a list of either; images and thoughts have none."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        return "" if content.get("thought") else string(content.get("text"))
    return string(content)
