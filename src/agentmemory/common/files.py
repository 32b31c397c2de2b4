"""Reading and replacing small files safely. Standard library only: the hook imports this."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from agentmemory.common.errors import InvalidInputError


def read_text(path: Path, encoding: str | None = None, *, advice: str = "Save it as UTF-8.") -> str:
    """Return a file's text with no byte-order mark and LF line ends. UTF-8 and UTF-16 tell
    themselves apart; any other `encoding` must be named, since a guess could garble it."""
    return decoded(path.read_bytes(), str(path), encoding, advice=advice)


def decoded(data: bytes, name: str, encoding: str | None = None, *, advice: str) -> str:
    try:
        text = data.decode(encoding or json.detect_encoding(data)).removeprefix("\ufeff")
    except LookupError:
        raise InvalidInputError(f"{encoding!r} is no encoding. Name one such as cp1252.") from None
    except UnicodeDecodeError as error:
        raise InvalidInputError(
            f"{name} is not {encoding or 'UTF-8 or UTF-16'} text (byte {error.start}). {advice}"
        ) from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_atomically(path: Path, data: str | bytes | Iterable[bytes]) -> None:
    """Replace a file in one step. A new file is private; an old one keeps its mode and links."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.urandom(6).hex()}.tmp")
    try:
        draft.touch(mode=0o600, exist_ok=False)
        with draft.open("wb") as file:
            data = data.encode() if isinstance(data, str) else data
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode & 0o777)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
