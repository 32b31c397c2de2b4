"""Looking for text in files, also where the store has compressed it."""

import re
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import zstandard

from agentmemory.store.sqlite.packing import DamagedTextError, decompress
from tests.support import postgres

_LONGEST_PAGE = 65536


def is_postgres(api):
    return api.home in postgres.DATABASE_OF


def files_holding(folder, marker):
    """For a data folder whose store is in PostgreSQL, the tables count as its files."""
    paths = (path for path in folder.rglob("*") if path.is_file())
    found = [path.name for path in paths if holds(path, marker)]
    url = postgres.DATABASE_OF.get(folder)
    return found + (postgres.tables_holding(url, marker) if url else [])


def holds(path, marker):
    """Plainly, in a compressed row, or in a frame that lies anywhere in the file's bytes."""
    content = path.read_bytes()
    if marker.encode() in content:
        return True
    starts = [found.start() for found in re.finditer(re.escape(zstandard.FRAME_HEADER), content)]
    frames = [content[start : start + _LONGEST_PAGE] for start in starts]
    if content.startswith(b"SQLite format 3"):
        frames += frames_in(path)  # A long one is spread over several pages.
    for frame in frames:
        with suppress(DamagedTextError):
            if marker in decompress(frame):
                return True
    return False


def frames_in(path):
    """Every compressed value of a database, read from a copy so as to change nothing."""
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copy(path, Path(folder) / "copy")
        with suppress(FileNotFoundError):
            shutil.copy(f"{path}-wal", f"{copy}-wal")
        with closing(sqlite3.connect(copy)) as connection:
            if not connection.execute("PRAGMA table_info(packed)").fetchall():
                return []
            rows = connection.execute("SELECT rest FROM packed UNION ALL SELECT terms FROM terms")
            return [frame for (frame,) in rows if isinstance(frame, bytes)]
