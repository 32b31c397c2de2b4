"""Keeps the catalog, tags, keywords and vectors in step with one record."""

import sqlite3
from collections.abc import Callable
from typing import NamedTuple

from agentmemory.common.clock import to_millis
from agentmemory.store.query import GLOBAL, owner_of, source_tag
from agentmemory.store.record import Entry, Record
from agentmemory.store.results import Change

Analyze = Callable[[str], list[str]]

_NAMES = (
    *("scope", "key", "project", "agent_id", "session_id", "type", "status"),
    *("rank", "state", "time", "expires_at"),
)
_COLUMNS = ", ".join(_NAMES)
_MARKS = ", ".join("?" * len(_NAMES))


class Located(NamedTuple):
    seq: int
    # Set while it is hidden and waits to be erased.
    forgotten_at: int | None
    line: tuple[object, ...]


def locate(connection: sqlite3.Connection, record: Record) -> Located | None:
    """Find the stored record with this one's id in the catalog."""
    row = connection.execute(
        f"SELECT seq, forgotten_at, {_COLUMNS} FROM catalog LEFT JOIN erasures USING (seq)"
        " WHERE id = ? AND kind = ?",
        (record.id, record.kind),
    ).fetchone()
    return None if row is None else Located(row[0], row[1], row[2:])


def index(
    connection: sqlite3.Connection,
    record: Record,
    located: Located | None,
    analyze: Analyze,
    *,
    minor: bool = False,
) -> Change:
    entry = record.entry()
    line = (
        *record.address(),
        entry.project or GLOBAL,
        owner_of(record),
        entry.session_id,
        entry.type,
        entry.status,
        entry.rank,
        int(entry.state),
        to_millis(entry.time),
        entry.expires_at and to_millis(entry.expires_at),
    )
    created = located is None
    if located is None:
        sql = f"INSERT INTO catalog (kind, id, {_COLUMNS}) VALUES (?, ?, {_MARKS})"
        seq = connection.execute(sql, (record.kind, record.id, *line)).lastrowid or 0
    else:
        seq, _, old_line = located
        # Naming only what differs spares SQLite from rewriting every index.
        columns = zip(_NAMES, line, old_line, strict=True)
        if differing := {name: new for name, new, old in columns if new != old}:
            sql = f"UPDATE catalog SET {' = ?, '.join(differing)} = ? WHERE seq = ?"
            connection.execute(sql, (*differing.values(), seq))
    _write_tags(connection, seq, entry, created=created)
    if type(record).document is Record.document:
        return Change(seq, record, entry, created, minor=minor)
    document = record.document()
    terms = analyze(document.full_text()) if document else []
    rewritten = _write_keywords(connection, seq, " ".join(terms), created=created)
    return Change(seq, record, entry, created, minor=minor, terms=terms if rewritten else None)


def reindex(connection: sqlite3.Connection, record: Record, analyze: Analyze) -> Change:
    """Like `index`, but also puts unchanged terms into FTS5 again, in case it lost them."""
    change = index(connection, record, locate(connection, record), analyze, minor=True)
    if change.terms is None:
        connection.execute("UPDATE keywords SET terms = terms WHERE rowid = ?", (change.seq,))
    return change


def unindex(connection: sqlite3.Connection, seq: int) -> None:
    for table in ("catalog", "tags", "vectors", "erasures"):
        connection.execute(f"DELETE FROM {table} WHERE seq = ?", (seq,))
    connection.execute("DELETE FROM keywords WHERE rowid = ?", (seq,))


def _write_tags(connection: sqlite3.Connection, seq: int, entry: Entry, *, created: bool) -> None:
    tags = {*entry.tags, *map(source_tag, entry.sources)}
    old: set[str] = set()
    if not created:
        old = {tag for (tag,) in connection.execute("SELECT tag FROM tags WHERE seq = ?", (seq,))}
    for tag in old - tags:
        connection.execute("DELETE FROM tags WHERE tag = ? AND seq = ?", (tag, seq))
    for tag in tags - old:
        connection.execute("INSERT INTO tags VALUES (?, ?)", (tag, seq))


def _write_keywords(connection: sqlite3.Connection, seq: int, terms: str, *, created: bool) -> bool:
    """Return whether they changed. If so the old vector goes too: it describes other text."""
    if not created:
        old = connection.execute("SELECT terms FROM keywords WHERE rowid = ?", (seq,)).fetchone()
        if (old[0] if old else "") == terms:
            return False
        connection.execute("DELETE FROM keywords WHERE rowid = ?", (seq,))
        connection.execute("DELETE FROM vectors WHERE seq = ?", (seq,))
    if terms:
        connection.execute("INSERT INTO keywords (rowid, terms) VALUES (?, ?)", (seq, terms))
    return True
