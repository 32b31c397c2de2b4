"""Queries on the FTS5 keyword index."""

from collections.abc import Sequence
from dataclasses import replace

from agentmemory.store.query import Query
from agentmemory.store.reader import Reader
from agentmemory.store.record import Record


def match(
    reader: Reader, kind: type[Record], terms: Sequence[str], query: Query, limit: int
) -> dict[int, float]:
    """Return the BM25 score by seq of the best records in scope that hold any of the terms."""
    if not terms:
        return {}
    # Quoting makes each term a literal, whatever characters it holds.
    expression = " OR ".join('"' + term.replace('"', '""') + '"' for term in dict.fromkeys(terms))
    source, parameters = reader.selection(kind, replace(query, order="stored"))
    conditions = source.partition(" WHERE ")[2]
    rows = reader.database.rows(
        "SELECT c.seq, -bm25(keywords) FROM keywords CROSS JOIN catalog c ON c.seq = keywords.rowid"
        f" WHERE keywords MATCH ? AND {conditions} ORDER BY 2 DESC, 1 DESC LIMIT ?",
        (expression, *parameters, limit),
    )
    return dict(rows)
