"""Remembers the files and folders that setup made, so that removal takes those and no others."""

import os
from itertools import takewhile
from pathlib import Path

from agentmemory.common.files import write_atomically
from agentmemory.common.home import data_home


def write_file(path: Path, content: str | bytes) -> None:
    """Write a file, noting it and its folders if they are new."""
    new = set(takewhile(lambda each: not os.path.lexists(each), (path, *path.parents)))
    if new:
        _keep(_made() | new)
    write_atomically(path, content)


def was_made(path: Path) -> bool:
    return path in _made()


def delete_file(path: Path) -> None:
    """Delete a file, and the folders above it that setup made and that are now empty."""
    path.unlink()
    made = _made() - {path}
    for folder in takewhile(made.__contains__, path.parents):
        if any(folder.iterdir()):
            break
        folder.rmdir()
        made.remove(folder)
    _keep(made)


def _list_file() -> Path:
    return data_home() / "made-by-setup"


def _made() -> set[Path]:
    lines = _list_file().read_bytes().splitlines() if _list_file().exists() else []
    return {Path(os.fsdecode(line)) for line in lines}


def _keep(paths: set[Path]) -> None:
    home = data_home()
    if paths - {home}:
        paths = paths if home.exists() else paths | {home}
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(_list_file(), [os.fsencode(path) + b"\n" for path in sorted(paths)])
        return
    _list_file().unlink(missing_ok=True)
    if paths and not any(home.iterdir()):
        home.rmdir()
