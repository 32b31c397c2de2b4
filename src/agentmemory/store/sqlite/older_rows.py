"""Compressing what was stored before migration 0004, while reads and writes go on."""

import sqlite3
import time

from agentmemory.store.sqlite import packing
from agentmemory.store.sqlite.database import Database
from agentmemory.store.sqlite.indexes import keywords

# A note in `meta`: the last seq that is done. It is gone once all are.
_POSITION = "packed_until"
# By the clock, not by a count: one row can be a thousand times as long as the next.
_TRANSACTION_SECONDS = 0.01


def pack_some(database: Database) -> bool:
    """Do one short transaction's worth. Return False if nothing was left to do."""
    with database.writing() as connection:
        noted = connection.execute("SELECT value FROM meta WHERE key = ?", (_POSITION,)).fetchone()
        if noted is None:
            return False
        position, deadline = int(noted[0]), time.perf_counter() + _TRANSACTION_SECONDS
        while seq := _pack_next(connection, position):
            position = seq
            if time.perf_counter() >= deadline:
                connection.execute("UPDATE meta SET value = ? WHERE key = ?", (seq, _POSITION))
                return True
        connection.execute("DELETE FROM meta WHERE key = ?", (_POSITION,))
        return True


def _pack_next(connection: sqlite3.Connection, position: int) -> int | None:
    row = connection.execute(
        "SELECT c.seq, c.kind, kv.rowid, kv.value FROM catalog c CROSS JOIN kv_store kv"
        " USING (scope, key) WHERE c.seq > ? ORDER BY c.seq LIMIT 1",
        (position,),
    ).fetchone()
    if row is None:
        return None
    seq, kind, rowid, value = row
    if (packed := packing.packed_value(connection, kind, value)) != value:
        connection.execute("UPDATE kv_store SET value = ? WHERE rowid = ?", (packed, rowid))
    keywords.move_from_plain(connection, seq)
    return int(seq)
