"""Making the records' lines, tags and keywords again, in slices, so that the servers go on."""

from collections.abc import Iterator

from pydantic import ValidationError

from agentmemory.store.postgres.database import Database
from agentmemory.store.postgres.writing import Writing
from agentmemory.store.record import KINDS
from agentmemory.store.results import Rebuilt
from agentmemory.store.row import Analyze, change_of, row_of
from agentmemory.store.slices import slices


def rebuild_indexes(database: Database, analyze: Analyze) -> Rebuilt:
    result = Rebuilt()
    for seqs in slices(_seqs(database)):
        with database.writing() as transaction:
            writing = Writing(database, transaction)
            for stored in writing.read_between(seqs[0], seqs[-1]):
                located = stored.located
                try:
                    record = KINDS[stored.kind].model_validate_json(stored.value)
                except (KeyError, ValidationError):
                    result.unreadable.append("/".join(located.line[:2]))
                    continue
                row = row_of(record, stored.value, analyze)
                new_terms = writing.replace(stored, row) and bool(row.terms)
                transaction.changes.append(
                    change_of(located.seq, row, row.line, minor=True, new_terms=new_terms)
                )
                result.indexed += 1
    return result


def _seqs(database: Database) -> Iterator[int]:
    """Those in use now. Later records are indexed as they are written, and may never end."""
    ((last,),) = database.rows("SELECT coalesce(max(seq), 0) FROM @.records")
    position = 0
    sql = "SELECT seq FROM @.records WHERE seq > $1 AND seq <= $2 ORDER BY seq LIMIT 1000"
    while rows := database.rows(sql, (position, last)):
        yield from (seq for (seq,) in rows)
        (position,) = rows[-1]
