"""What search asks the file about records that it does not hold in memory."""

from collections.abc import Iterator, Sequence
from contextlib import closing

from agentmemory.store.sqlite.database import Database
from agentmemory.store.sqlite.indexes.keywords import TERMS, indexes_in_use, literal
from agentmemory.store.sqlite.selection import ORDERINGS

# Scoring a match takes some microseconds, so a search scores about this many at most.
_MOST_SCORED = 5000
_BATCH = 2000

Selected = tuple[str, list[object]]


def unordered(database: Database, selected: Selected, limit: int) -> list[int]:
    source, parameters = selected
    rows = database.rows(f"SELECT c.seq FROM {source} LIMIT ?", (*parameters, limit))
    return [seq for (seq,) in rows]


def likely(database: Database, selected: Selected, terms: Sequence[str], limit: int) -> list[int]:
    """Records in scope that hold some of the terms, without scoring all that hold a common one.

    The rarest terms choose them. If that gives too few, those with the most of the others follow.
    """
    indexes = indexes_in_use(database)
    found = [_likely_in(database, index, selected, terms, limit) for index in indexes]
    return list(dict.fromkeys(seq for seqs in found for seq in seqs))


def _likely_in(
    database: Database, index: str, selected: Selected, terms: Sequence[str], limit: int
) -> list[int]:
    holders = {term: count for term in terms if (count := _holders(database, index, term))}
    ordered = sorted(holders, key=holders.__getitem__)
    rare, scored = [], 0
    for term in ordered:
        if (scored := scored + holders[term]) <= _MOST_SCORED:
            rare.append(literal(term))
    common = [literal(term) for term in ordered[len(rare) :]]
    attempts = []
    if rare:
        attempts.append((" OR ".join(rare), f"bm25({index}), {index}.rowid DESC"))
    if common:
        # Each is looser than the one before.
        loosening = [" AND ".join(common[:count]) for count in (len(common), 3, 2, 1)]
        for expression in dict.fromkeys([*loosening, " OR ".join(common)]):
            attempts.append((expression, f"{index}.rowid DESC"))
    source, parameters = selected
    conditions = source.partition(" WHERE ")[2]
    found: dict[int, None] = {}
    for expression, order in attempts:
        rows = database.rows(
            f"SELECT c.seq FROM {index} CROSS JOIN catalog c ON c.seq = {index}.rowid"
            f" WHERE {index} MATCH ? AND {conditions} ORDER BY {order} LIMIT ?",
            (expression, *parameters, limit),
        )
        found |= dict.fromkeys(seq for (seq,) in rows)
        if len(found) >= limit:
            break
    return list(found)[:limit]


def timed(database: Database, selected: Selected, limit: int) -> Iterator[list[tuple[int, int]]]:
    """The seq and time of the newest records in scope, a batch at a time."""
    source, parameters = selected
    sql = f"SELECT c.seq, c.time FROM {source} ORDER BY {ORDERINGS['newest']} LIMIT ?"
    with database.reading() as reader, closing(reader.execute(sql, (*parameters, limit))) as cursor:
        while rows := cursor.fetchmany(_BATCH):
            yield rows


def unembedded(database: Database, selected: Selected, model: str, limit: int) -> list[int]:
    """The searchable records in scope that have no vector of this model, last first."""
    source, parameters = selected
    conditions = source.partition(" WHERE ")[2]
    rows = database.rows(
        f"SELECT c.seq FROM catalog c NOT INDEXED WHERE {conditions}"
        " AND NOT EXISTS (SELECT 1 FROM vectors v WHERE v.seq = c.seq AND v.model = ?)"
        f" AND {TERMS} IS NOT NULL"
        " ORDER BY c.seq DESC LIMIT ?",
        (*parameters, model, limit),
    )
    return [seq for (seq,) in rows]


def _holders(database: Database, index: str, term: str) -> int:
    """How many records hold a term, counted only as far as it matters."""
    sql = f"SELECT count(*) FROM (SELECT 1 FROM {index} WHERE {index} MATCH ? LIMIT ?)"
    return int(database.rows(sql, (literal(term), 4 * _MOST_SCORED))[0][0])
