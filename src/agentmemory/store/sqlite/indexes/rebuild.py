"""Rebuilding the indexes from kv_store, in slices, so that search and capture go on."""

from collections.abc import Iterator

from pydantic import ValidationError

from agentmemory.common.errors import StorageError
from agentmemory.store.backend import Publish
from agentmemory.store.record import Record, kind_of_scope
from agentmemory.store.results import Rebuilt
from agentmemory.store.row import Analyze, Change, row_of
from agentmemory.store.slices import slices
from agentmemory.store.sqlite.database import Database
from agentmemory.store.sqlite.indexes import indexing, keywords, tallies
from agentmemory.store.sqlite.packing import VALUE_AND_REST, DamagedTextError, whole

_NOT_IN_CATALOG = "NOT IN (SELECT seq FROM catalog)"
# The table, the column that holds a seq, and what makes a row an orphan.
_ORPHANS = (
    (
        "catalog",
        "seq",
        "NOT EXISTS"
        " (SELECT 1 FROM kv_store kv WHERE kv.scope = catalog.scope AND kv.key = catalog.key)",
    ),
    *((table, "seq", f"seq {_NOT_IN_CATALOG}") for table in ("tags", "vectors", "erasures")),
    ("keywords", "rowid", f"rowid {_NOT_IN_CATALOG}"),
)


def rebuild_indexes(database: Database, analyze: Analyze, publish: Publish) -> Rebuilt:
    """Works in place, so vectors are kept."""
    if not database.damaged:
        try:
            return _rebuild(database, analyze, publish)
        except StorageError:
            if not database.damaged:
                raise
    # A damaged keyword index cannot be mended row by row. Writers have to wait for this.
    with database.writing() as connection:
        for index in keywords.INDEXES:
            keywords.index_anew(connection, index)
    return _rebuild(database, analyze, publish)


def _rebuild(database: Database, analyze: Analyze, publish: Publish) -> Rebuilt:
    result = Rebuilt()
    _drop_orphans(database)
    tallies.recount(database)
    for rowids in slices(_rowids(database)):
        changes: list[Change] = []
        with database.exclusive():
            with database.writing() as connection:
                for scope, key, value, rest in connection.execute(
                    f"SELECT scope, key, {VALUE_AND_REST} FROM kv_store kv"
                    " WHERE rowid BETWEEN ? AND ?",
                    (rowids[0], rowids[-1]),
                ).fetchall():
                    if record := _parse_row(scope, key, value, rest):
                        changes.append(indexing.reindex(connection, row_of(record, value, analyze)))
                    else:
                        result.unreadable.append(f"{scope}/{key}")
            publish(changes)
        result.indexed += len(changes)
    return result


def _rowids(database: Database) -> Iterator[int]:
    """Those in use now. Later rows are indexed as they are written, and may never end."""
    ((last,),) = database.rows("SELECT coalesce(max(rowid), 0) FROM kv_store")
    position = 0
    sql = "SELECT rowid FROM kv_store WHERE rowid > ? AND rowid <= ? ORDER BY rowid LIMIT 1000"
    while rows := database.rows(sql, (position, last)):
        yield from (rowid for (rowid,) in rows)
        (position,) = rows[-1]


def _parse_row(scope: str, key: str, value: str, rest: bytes | None) -> Record | None:
    """The record in a row of kv_store, or None if it is none of ours."""
    kind = kind_of_scope(scope)
    if kind is None:
        return None
    try:
        record = kind.model_validate_json(whole(value, rest))
    except (ValidationError, DamagedTextError):
        return None
    return record if record.address() == (scope, key) else None


def _drop_orphans(database: Database) -> None:
    for table, column, is_orphan in _ORPHANS:
        orphans = database.rows(f"SELECT DISTINCT {column} FROM {table} WHERE {is_orphan}")
        for seqs in slices(orphans):
            with database.writing() as connection:
                sql = f"DELETE FROM {table} WHERE {column} = ? AND {is_orphan}"
                connection.executemany(sql, seqs)
    for seqs in slices(database.rows(f"SELECT seq FROM terms WHERE seq {_NOT_IN_CATALOG}")):
        with database.writing() as connection:
            for (seq,) in seqs:
                keywords.remove(connection, seq)
