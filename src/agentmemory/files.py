"""Reading and replacing small files safely. Standard library only: the hook imports this."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from agentmemory.errors import InvalidInputError


def read_text(path: Path) -> str:
    """Return a UTF-8 or UTF-16 file's text, without a byte-order mark and with LF line ends."""
    data = path.read_bytes()
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise InvalidInputError(
            f"{path} is not UTF-8 or UTF-16 text (byte {error.start}). Save it as UTF-8."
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
