"""Keeps the catalog, tags, keywords and vectors in step with one record."""

import sqlite3
from collections.abc import Sequence

from agentmemory.store.row import Change, Line, Located, Row, change_of
from agentmemory.store.sqlite.indexes import keywords

_COLUMNS = ", ".join(Line._fields)
_MARKS = ", ".join("?" * len(Line._fields))


def locate(connection: sqlite3.Connection, kind: str, record_id: str) -> Located | None:
    row = connection.execute(
        f"SELECT seq, forgotten_at, {_COLUMNS} FROM catalog LEFT JOIN erasures USING (seq)"
        " WHERE id = ? AND kind = ?",
        (record_id, kind),
    ).fetchone()
    return None if row is None else Located(row[0], row[1], Line._make(row[2:]))


def add(connection: sqlite3.Connection, rows: Sequence[Row]) -> list[int]:
    """Return the new records' seqs."""
    sql = f"INSERT INTO catalog (kind, id, {_COLUMNS}) VALUES (?, ?, {_MARKS})"
    seqs = [connection.execute(sql, (row.kind, row.id, *row.line)).lastrowid or 0 for row in rows]
    tags = [(tag, seq) for seq, row in zip(seqs, rows, strict=True) for tag in row.tags]
    connection.executemany("INSERT INTO tags VALUES (?, ?)", tags)
    # Last, since each statement with a trigger makes FTS5 write out a segment of what it holds.
    for seq, row in zip(seqs, rows, strict=True):
        keywords.add(connection, seq, row.terms)
    return seqs


def update(connection: sqlite3.Connection, located: Located, row: Row) -> bool:
    """Return whether its terms changed."""
    if rewritten := _update(connection, located, row):
        connection.execute("DELETE FROM vectors WHERE seq = ?", (located.seq,))
    return rewritten


def _update(connection: sqlite3.Connection, located: Located, row: Row) -> bool:
    # Naming only what differs spares SQLite from rewriting every index.
    columns = zip(Line._fields, row.line, located.line, strict=True)
    if differing := {name: new for name, new, old in columns if new != old}:
        sql = f"UPDATE catalog SET {' = ?, '.join(differing)} = ? WHERE seq = ?"
        connection.execute(sql, (*differing.values(), located.seq))
    _update_tags(connection, located.seq, row.tags)
    return row.terms is not None and _update_keywords(connection, located.seq, row.terms)


def reindex(connection: sqlite3.Connection, row: Row) -> Change:
    """Add or update, and put unchanged terms into FTS5 again, in case it lost them."""
    located = locate(connection, row.kind, row.id)
    if located is None:
        (seq,) = add(connection, [row])
        return change_of(seq, row, row.line, created=True, minor=True, new_terms=bool(row.terms))
    # Its vector stays: other terms for the same text come from another analyzer.
    rewritten = _update(connection, located, row)
    if not row.terms:
        connection.execute("DELETE FROM vectors WHERE seq = ?", (located.seq,))
    if not rewritten:
        keywords.remove(connection, located.seq)
        keywords.add(connection, located.seq, row.terms)
    new_terms = rewritten and bool(row.terms)
    return change_of(located.seq, row, row.line, minor=True, new_terms=new_terms)


def unindex(connection: sqlite3.Connection, seq: int) -> None:
    for table in ("catalog", "tags", "vectors", "erasures"):
        connection.execute(f"DELETE FROM {table} WHERE seq = ?", (seq,))
    keywords.remove(connection, seq)


def _update_tags(connection: sqlite3.Connection, seq: int, tags: frozenset[str]) -> None:
    old = {tag for (tag,) in connection.execute("SELECT tag FROM tags WHERE seq = ?", (seq,))}
    for tag in old - tags:
        connection.execute("DELETE FROM tags WHERE tag = ? AND seq = ?", (tag, seq))
    for tag in tags - old:
        connection.execute("INSERT INTO tags VALUES (?, ?)", (tag, seq))


def _update_keywords(connection: sqlite3.Connection, seq: int, terms: str) -> bool:
    if keywords.terms_of(connection, seq) == terms:
        return False
    keywords.remove(connection, seq)
    keywords.add(connection, seq, terms)
    return True
