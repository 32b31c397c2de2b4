"""Queries on the FTS5 keyword index."""

import json
from collections.abc import Sequence

from agentmemory.store.results import Keywords
from agentmemory.store.sqlite.database import Database
from agentmemory.store.sqlite.selection import VISIBLE


def read(database: Database, seqs: Sequence[int]) -> list[Keywords]:
    rows = database.rows(
        "SELECT c.seq, c.kind, c.project, c.agent_id, c.session_id, c.type, c.state, c.time,"
        " c.expires_at, k.terms FROM json_each(?) wanted"
        " CROSS JOIN catalog c ON c.seq = wanted.value"
        f" CROSS JOIN keywords k ON k.rowid = c.seq WHERE {VISIBLE}",
        (json.dumps(list(seqs)),),
    )
    return list(map(Keywords._make, rows))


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
    rows = database.rows(
        "SELECT c.seq, -bm25(keywords) FROM keywords CROSS JOIN catalog c ON c.seq = keywords.rowid"
        f" WHERE keywords MATCH ? AND {conditions} ORDER BY 2 DESC, 1 DESC LIMIT ?",
        (expression, *parameters, limit),
    )
    return dict(rows)
