"""Lets a hook look something up in the end of the transcript that its agent is writing."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from agentmemory.agents.json_parts import Json, object_in

# Most look-ups end in the first read. The second bounds what a hook can cost.
_READS = (256_000, 8_000_000)


def last_lines(path: str | None, *holding: str) -> Iterator[Json]:
    """The last lines that hold every one of these texts, newest first."""
    wanted = [text.encode(errors="replace") for text in holding]
    seen = 0
    for size in _READS:
        tail = last_bytes(path, size)
        whole_file = len(tail) < size
        lines = tail.split(b"\n")[0 if whole_file else 1 :]
        for line in reversed(lines[: len(lines) - seen]):
            if all(text in line for text in wanted):
                yield object_in(line)
        if whole_file:
            return
        seen = len(lines)


def last_bytes(path: str | None, size: int) -> bytes:
    """Empty if there is no such file: an agent need not keep one, and may have removed it."""
    try:
        if not path or not stat.S_ISREG(Path(path).stat().st_mode):
            return b""
        with Path(path).open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - size, 0))
            return file.read(size)
    except (OSError, ValueError):
        return b""
