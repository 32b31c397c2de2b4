"""Queries on the FTS5 keyword index."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from agentmemory.common.clock import to_millis
from agentmemory.store.query import GLOBAL, Query
from agentmemory.store.reader import Reader
from agentmemory.store.record import Record
from agentmemory.store.sqlite.database import Database
from agentmemory.store.sqlite.indexing import owner_of


class Keywords(NamedTuple):
    """A searchable record's terms, joined by spaces, with its line in the catalog."""

    seq: int
    kind: str
    project: str
    agent: str
    session: str | None
    type: str | None
    state: int
    time: int
    expires_at: int | None
    terms: str


def keywords_of(record: Record, seq: int = 0, terms: Sequence[str] = ()) -> Keywords:
    """For a record that is not in the index, such as an earlier version."""
    entry = record.entry()
    return Keywords(
        seq,
        record.kind,
        entry.project or GLOBAL,
        owner_of(record),
        entry.session_id,
        entry.type,
        entry.state,
        to_millis(entry.time),
        to_millis(entry.expires_at) if entry.expires_at else None,
        " ".join(terms),
    )


def read(database: Database, seqs: Sequence[int]) -> list[Keywords]:
    """Return those of the records that exist and are searchable, in the order given."""
    rows = database.rows(
        "SELECT c.seq, c.kind, c.project, c.agent_id, c.session_id, c.type, c.state, c.time,"
        " c.expires_at, k.terms FROM json_each(?) wanted"
        " CROSS JOIN catalog c ON c.seq = wanted.value"
        " CROSS JOIN keywords k ON k.rowid = c.seq",
        (json.dumps(list(seqs)),),
    )
    return list(map(Keywords._make, rows))


def last_seq(database: Database) -> int:
    return int(database.rows("SELECT coalesce(max(seq), 0) FROM catalog")[0][0])


def match(
    reader: Reader, kind: type[Record], terms: Sequence[str], query: Query, limit: int
) -> dict[int, float]:
    """Return the BM25 score by seq of the best records in scope that hold any of the terms."""
    if not terms:
        return {}
    # Quoting makes each term a literal, whatever characters it holds.
    expression = " OR ".join('"' + term.replace('"', '""') + '"' for term in dict.fromkeys(terms))
    source, parameters = reader.selection(kind, query)
    conditions = source.partition(" WHERE ")[2]
    rows = reader.database.rows(
        "SELECT c.seq, -bm25(keywords) FROM keywords CROSS JOIN catalog c ON c.seq = keywords.rowid"
        f" WHERE keywords MATCH ? AND {conditions} ORDER BY 2 DESC, 1 DESC LIMIT ?",
        (expression, *parameters, limit),
    )
    return dict(rows)
