"""History and tombstones in bulk, as export and import need them."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from agentmemory.common.clock import from_millis
from agentmemory.store.query import Query
from agentmemory.store.reader import Reader
from agentmemory.store.record import Record
from agentmemory.store.sqlite.database import Database

_BATCH = 500


def seqs_with_versions(reader: Reader, kind: type[Record], query: Query) -> list[int]:
    source, parameters = reader.selection(kind, query)
    rows = reader.database.rows(
        f"SELECT c.seq FROM {source} AND EXISTS"
        " (SELECT 1 FROM history h WHERE h.id = c.id AND h.kind = c.kind) ORDER BY c.seq",
        parameters,
    )
    return [seq for (seq,) in rows]


def tombstones(database: Database) -> Iterator[tuple[str, str, datetime]]:
    """Yield the kind, id and time of every deletion."""
    position = ("", "")
    while rows := database.rows(
        "SELECT id, kind, deleted_at FROM tombstones WHERE (id, kind) > (?, ?)"
        " ORDER BY id, kind LIMIT ?",
        (*position, _BATCH),
    ):
        yield from ((kind, record_id, from_millis(at)) for record_id, kind, at in rows)
        position = rows[-1][:2]


def forgotten_among(database: Database, ids: Sequence[str]) -> frozenset[str]:
    """The ids, of any kind, that were deleted and name no record now."""
    sql = (
        "SELECT 1 FROM tombstones WHERE id = ?1"
        " AND NOT EXISTS (SELECT 1 FROM catalog WHERE id = ?1)"
    )
    return frozenset(each for each in ids if database.rows(sql, (each,)))
