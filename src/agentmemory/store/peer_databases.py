"""Reading the SQLite file in which MemXCore keeps its facts."""

import sqlite3
from contextlib import closing
from pathlib import Path

from agentmemory.common.errors import InvalidInputError


def read_triples(path: Path) -> list[tuple[str, str, str, str, str | None]]:
    """Return each subject, predicate and object, with its start and any end."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            return database.execute(
                "SELECT subject, predicate, object, coalesce(nullif(valid_from, ''), created_at),"
                " ended FROM triples ORDER BY id"
            ).fetchall()
    except sqlite3.Error as error:
        raise InvalidInputError(f"it is not MemXCore's knowledge graph ({error}).") from error
