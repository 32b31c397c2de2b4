"""Whether the SQLite that came with this Python can run the store."""

import sqlite3
from contextlib import closing

from agentmemory.common.errors import StorageError

# The first with FILTER on aggregates.
OLDEST = (3, 30)
_PROBES = {
    "FTS5": "CREATE VIRTUAL TABLE probe USING fts5(text)",
    "the JSON functions": "SELECT value FROM json_each('[]')",
}
_REMEDY = "Install Python from python.org, Homebrew or `uv python install`, then install again."


def check_sqlite() -> None:
    found = f"This Python has SQLite {sqlite3.sqlite_version}"
    if sqlite3.sqlite_version_info < OLDEST:
        raise StorageError(f"{found}, and agentmemory needs {OLDEST[0]}.{OLDEST[1]}. {_REMEDY}")
    with closing(sqlite3.connect(":memory:")) as connection:
        for feature, sql in _PROBES.items():
            try:
                connection.execute(sql)
            except sqlite3.OperationalError as error:
                raise StorageError(f"{found}, built without {feature}. {_REMEDY}") from error
