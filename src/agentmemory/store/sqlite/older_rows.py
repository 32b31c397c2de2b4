"""Compressing what was stored before migration 0004, while reads and writes go on."""

import sqlite3

from agentmemory.store.sqlite import packing
from agentmemory.store.sqlite.database import Database
from agentmemory.store.sqlite.indexes import keywords

# A note in `meta`: the last seq that is done. It is gone once all are.
_POSITION = "packed_until"
# A transaction takes about 10 ms. One row can be a thousand times as long as the next.
_STEP_CHARACTERS, _STEP_ROWS = 60_000, 50
# Often enough that no commit has to take a checkpoint, for which it would hold the write lock.
_ROWS_BETWEEN_CHECKPOINTS = 200


def pack_some(database: Database) -> bool:
    """Do one short transaction's worth. Return False if nothing was left to do."""
    with database.writing() as connection:
        noted = connection.execute("SELECT value FROM meta WHERE key = ?", (_POSITION,)).fetchone()
        if noted is None:
            return False
        position = int(noted[0])
        seqs = _pack_values(connection, position)
        if not seqs:
            connection.execute("DELETE FROM meta WHERE key = ?", (_POSITION,))
            # Quicker than a merge, which would cancel all its entries in a single step.
            keywords.index_anew(connection, "keywords")
            return True
        connection.execute("UPDATE meta SET value = ? WHERE key = ?", (seqs[-1], _POSITION))
        # Last, since each statement with a trigger makes FTS5 write out a segment.
        for seq in seqs:
            keywords.move_from_plain(connection, seq)
    if seqs[-1] // _ROWS_BETWEEN_CHECKPOINTS != position // _ROWS_BETWEEN_CHECKPOINTS:
        database.checkpoint()
    return True


def _pack_values(connection: sqlite3.Connection, position: int) -> list[int]:
    """Return the seqs of the records that it has done."""
    seqs, characters = [], 0
    for seq, kind, rowid, value in connection.execute(
        "SELECT c.seq, c.kind, kv.rowid, kv.value FROM catalog c CROSS JOIN kv_store kv"
        " USING (scope, key) WHERE c.seq > ? ORDER BY c.seq LIMIT ?",
        (position, _STEP_ROWS),
    ).fetchall():
        if (packed := packing.packed_value(connection, kind, value)) != value:
            connection.execute("UPDATE kv_store SET value = ? WHERE rowid = ?", (packed, rowid))
        seqs.append(seq)
        if (characters := characters + len(value)) >= _STEP_CHARACTERS:
            break
    return seqs
