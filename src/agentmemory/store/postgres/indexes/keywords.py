"""Queries on the GIN index of the analyzer's terms."""

import math
import zlib
from collections import Counter
from collections.abc import Sequence

from agentmemory.store.postgres.database import Database
from agentmemory.store.postgres.pool import numbers
from agentmemory.store.postgres.selection import VISIBLE, Sql, record_at
from agentmemory.store.query import Selection
from agentmemory.store.results import Keywords

# A term that more records hold says little, and only this many of them are read.
_MOST_HOLDERS = 3000
_INDEXED_CHARACTERS = 100
_MOST_SCORED = 1000
# BM25's constants, as in SQLite's FTS5.
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75


def place_of(kind: str, project: str) -> str:
    """What follows each of a record's terms in the index."""
    return f"{_shelf(kind)}{zlib.crc32(project.encode()):08x}"


def _shelf(kind: str) -> str:
    # Observations far outnumber the rest, and a search for a saved record must not read them.
    return " o" if kind == "observation" else " s"


def read(database: Database, seqs: Sequence[int]) -> list[Keywords]:
    rows = database.rows(
        "SELECT c.seq, c.kind, c.project, c.agent_id, c.session_id, c.type, c.state, c.time,"
        " c.expires_at, k.terms FROM unnest($1::bigint[]) WITH ORDINALITY wanted(seq, number),"
        f" {record_at('wanted.seq')},"
        " LATERAL (SELECT terms FROM @.keywords WHERE seq = c.seq OFFSET 0) k"
        f" WHERE {VISIBLE} ORDER BY wanted.number",
        (numbers(seqs),),
    )
    return list(map(Keywords._make, rows))


def likely(database: Database, selection: Selection, terms: Sequence[str], limit: int) -> list[int]:
    """Records in scope that hold some of the terms. Those with more and rarer ones come first."""
    if not terms:
        return []
    sql, terms = Sql(selection), list(dict.fromkeys(terms))
    if sql.is_narrow:
        holders = (
            f"SELECT array_agg(c.seq) seqs FROM (SELECT c.seq FROM {sql.matches()}) c,"
            " LATERAL (SELECT DISTINCT term FROM @.keywords k, string_to_table(k.terms, ' ') term"
            f" WHERE k.seq = c.seq AND term = ANY({sql.bind(terms, 'text[]')})) held GROUP BY term"
        )
    else:
        searches = sql.bind([_search_for(term, sql) for term in terms], "tsquery[]")
        conditions = " AND ".join(["@.placed(k.terms, k.place) @@ q.search", *sql.period("k")])
        holders = (
            f"SELECT ARRAY(SELECT k.seq FROM @.keywords k WHERE {conditions} LIMIT {_MOST_HOLDERS})"
            f" seqs FROM unnest({searches}) q(search) OFFSET 0"
        )
    rows = database.rows(
        "SELECT c.seq FROM (SELECT seq, sum(weight) score FROM (SELECT unnest(seqs) seq,"
        f" ln(1 + {_MOST_HOLDERS}::float8 / greatest(cardinality(seqs), 1)) weight"
        f" FROM ({holders}) holders) weighed GROUP BY seq ORDER BY 2 DESC, 1 DESC OFFSET 0) best,"
        f" {record_at('best.seq')} WHERE {sql.conditions()}"
        f" ORDER BY best.score DESC, best.seq DESC LIMIT {sql.bind(limit, 'bigint')}",
        sql.parameters,
    )
    return [seq for (seq,) in rows]


def match(
    database: Database, selection: Selection, terms: Sequence[str], limit: int
) -> dict[int, float]:
    """BM25 over the likely records. PostgreSQL's own ranking takes no account of rarity."""
    seqs = likely(database, selection, terms, max(limit, _MOST_SCORED))
    texts = {line.seq: line.terms.split(" ") for line in read(database, seqs)} if seqs else {}
    if not texts:
        return {}
    wanted = set(terms)
    held = {seq: Counter(filter(wanted.__contains__, words)) for seq, words in texts.items()}
    holders = Counter(term for counts in held.values() for term in counts)
    total = max(database.log.head.last_seq, len(texts))
    rarity = {term: math.log(1 + (total - n + 0.5) / (n + 0.5)) for term, n in holders.items()}
    usual_length = sum(map(len, texts.values())) / len(texts)
    scores = {}
    for seq, counts in held.items():
        norm = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * len(texts[seq]) / usual_length)
        parts = (rarity[term] * n * (_SATURATION + 1) / (n + norm) for term, n in counts.items())
        scores[seq] = sum(parts)
    return dict(sorted(scores.items(), key=lambda pair: pair[::-1], reverse=True)[:limit])


def _search_for(term: str, sql: Sql) -> str:
    """A tsquery for a term in every place in scope, whatever characters it holds."""
    quoted = term[:_INDEXED_CHARACTERS].replace("\\", "\\\\").replace("'", "''")
    kinds = sql.selection.kinds or [""]
    if sql.projects is None:
        return " | ".join(f"'{quoted}{shelf}':*" for shelf in set(map(_shelf, kinds)))
    places = {place_of(kind, project) for kind in kinds for project in sql.projects}
    return " | ".join(f"'{quoted}{place}'" for place in places)
