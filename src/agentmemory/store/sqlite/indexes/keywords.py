"""Each record's terms, and the FTS5 index of them.

`terms` holds them compressed, so `term_index` keeps no copy. The older table `keywords` is both
in one, uncompressed. It only ever loses rows, and is empty once `older_rows` is done.
"""

import json
import sqlite3
from collections.abc import Sequence

from agentmemory.store.results import Keywords
from agentmemory.store.sqlite.database import Database
from agentmemory.store.sqlite.packing import DamagedTextError, packed_terms, plain_terms
from agentmemory.store.sqlite.selection import VISIBLE

# In the order in which a row passes through them, so that a reader of both cannot miss one.
INDEXES = ("keywords", "term_index")
# The stored terms of the catalog's line `c`, or NULL.
TERMS = (
    "coalesce((SELECT terms FROM terms WHERE seq = c.seq),"
    " (SELECT terms FROM keywords WHERE rowid = c.seq))"
)


def add(connection: sqlite3.Connection, seq: int, terms: str | None) -> None:
    if terms:
        connection.execute("INSERT INTO terms VALUES (?, ?)", (seq, packed_terms(terms)))
        _index(connection, seq, terms)


def remove(connection: sqlite3.Connection, seq: int) -> None:
    stored = connection.execute("SELECT terms FROM terms WHERE seq = ?", (seq,)).fetchone()
    if stored is None:
        connection.execute("DELETE FROM keywords WHERE rowid = ?", (seq,))
        return
    connection.execute(
        "INSERT INTO term_index (term_index, rowid, terms) VALUES ('delete', ?, ?)",
        (seq, plain_terms(stored[0])),
    )
    connection.execute("DELETE FROM terms WHERE seq = ?", (seq,))


def terms_of(connection: sqlite3.Connection, seq: int) -> str:
    (stored,) = connection.execute(f"SELECT {TERMS} FROM (SELECT ? AS seq) c", (seq,)).fetchone()
    return plain_terms(stored or "")


def move_from_plain(connection: sqlite3.Connection, seq: int) -> None:
    plain = connection.execute("SELECT terms FROM keywords WHERE rowid = ?", (seq,)).fetchone()
    if plain:
        connection.execute("DELETE FROM keywords WHERE rowid = ?", (seq,))
        add(connection, seq, plain[0])


def index_anew(connection: sqlite3.Connection, index: str) -> None:
    """Fill one of the indexes from the stored terms. Those that are damaged are dropped."""
    if index == "keywords":
        connection.execute("INSERT INTO keywords (keywords) VALUES ('rebuild')")
        return
    connection.execute("INSERT INTO term_index (term_index) VALUES ('delete-all')")
    damaged = []
    for seq, stored in connection.execute("SELECT seq, terms FROM terms"):
        try:
            _index(connection, seq, plain_terms(stored))
        except DamagedTextError:
            damaged.append((seq,))
    connection.executemany("DELETE FROM terms WHERE seq = ?", damaged)


def indexes_in_use(database: Database) -> Sequence[str]:
    return INDEXES if database.rows("SELECT 1 FROM keywords LIMIT 1") else INDEXES[1:]


def read(database: Database, seqs: Sequence[int]) -> list[Keywords]:
    rows = database.rows(
        "SELECT c.seq, c.kind, c.project, c.agent_id, c.session_id, c.type, c.state, c.time,"
        f" c.expires_at, {TERMS} FROM json_each(?) wanted"
        f" CROSS JOIN catalog c ON c.seq = wanted.value WHERE {VISIBLE}",
        (json.dumps(list(seqs)),),
    )
    with database.translated_errors():
        return [Keywords._make((*row[:-1], plain_terms(row[-1]))) for row in rows if row[-1]]


def literal(term: str) -> str:
    """A term for MATCH, whatever characters it holds."""
    return '"' + term.replace('"', '""') + '"'


def match(
    database: Database, selected: tuple[str, list[object]], terms: Sequence[str], limit: int
) -> dict[int, float]:
    """`selected` is what `selection` returns for the records in scope."""
    if not terms:
        return {}
    expression = " OR ".join(map(literal, dict.fromkeys(terms)))
    source, parameters = selected
    conditions = source.partition(" WHERE ")[2]
    scores: dict[int, float] = {}
    # Each index weighs words by its own rows, so while both are in use each gives its best.
    for index in indexes_in_use(database):
        scores.update(
            database.rows(
                f"SELECT c.seq, -bm25({index}) FROM {index} CROSS JOIN catalog c"
                f" ON c.seq = {index}.rowid WHERE {index} MATCH ? AND {conditions}"
                " ORDER BY 2 DESC, 1 DESC LIMIT ?",
                (expression, *parameters, limit),
            )
        )
    return scores


def _index(connection: sqlite3.Connection, seq: int, terms: str) -> None:
    connection.execute("INSERT INTO term_index (rowid, terms) VALUES (?, ?)", (seq, terms))
