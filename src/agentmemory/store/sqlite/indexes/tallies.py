"""Counting from the tallies, in a time that does not grow with the number of records."""

from collections.abc import Sequence
from dataclasses import replace

from agentmemory.common.clock import from_millis, to_millis
from agentmemory.store.query import Query
from agentmemory.store.slices import slices
from agentmemory.store.sqlite.database import Database
from agentmemory.store.sqlite.selection import selection
from agentmemory.store.sqlite.tally_schema import PERIOD_BITS, TALLIES

Owners = Sequence[str] | None


def count(database: Database, kinds: Sequence[str], query: Query, owners: Owners) -> int | None:
    """How many records match, or None if the tallies cannot tell."""
    timeless = replace(query, after=None, before=None)
    if not _can_tell(database, timeless):
        return None
    conditions, parameters = _conditions(kinds, timeless, owners)
    total = f"SELECT coalesce(sum(number), 0) FROM {{}} c WHERE {conditions}"
    if query.after is None and query.before is None:
        return int(database.rows(total.format("tallies"), parameters)[0][0])
    if query.after is None or query.before is None:
        return None
    first, end = -(-to_millis(query.after) >> PERIOD_BITS), to_millis(query.before) >> PERIOD_BITS
    if first >= end:
        return None
    parts = [total.format("period_tallies") + " AND period >= ? AND period < ?"]
    parameters += [first, end]
    # The catalog has what lies before the first whole period, and after the last.
    for edge in (
        replace(query, before=from_millis(first << PERIOD_BITS)),
        replace(query, after=from_millis(end << PERIOD_BITS)),
    ):
        source, more = selection(kinds, edge, owners)
        parts.append(f"SELECT count(*) FROM {source}")
        parameters += more
    return int(database.rows(f"SELECT ({') + ('.join(parts)})", parameters)[0][0])


def files(
    database: Database, kinds: Sequence[str], query: Query, owners: Owners
) -> dict[str, int] | None:
    """How many matching records name each file, or None if the tallies cannot tell."""
    if query.types is not None or not _can_tell(database, query):
        return None
    conditions, parameters = _conditions(kinds, query, owners)
    sql = f"SELECT tag, sum(number) FROM file_tallies c WHERE {conditions} GROUP BY tag"
    return {tag.removeprefix("file:"): number for tag, number in database.rows(sql, parameters)}


def projects(
    database: Database, kinds: Sequence[str], query: Query, owners: Owners
) -> list[tuple[str | None, int, int]] | None:
    """Each project's count and latest time, latest first, or None if the tallies cannot tell."""
    if not _can_tell(database, query):
        return None
    conditions, parameters = _conditions(kinds, query, owners)
    # The plus signs keep SQLite from seeking by the lists, when one kind and project are given.
    filters = conditions.replace("c.kind", "+c.kind").replace("c.project", "+c.project")
    latest = (
        "SELECT c.time FROM catalog c INDEXED BY catalog_by_project WHERE c.kind = t.kind"
        f" AND c.project = t.project AND {filters} ORDER BY c.time DESC LIMIT 1"
    )
    return database.rows(
        f"SELECT project, sum(number), coalesce(max(({latest})), 0) FROM (SELECT kind, project,"
        f" sum(number) AS number FROM tallies c WHERE {conditions} GROUP BY 1, 2) t"
        " GROUP BY 1 ORDER BY 3 DESC, 1 LIMIT ?",
        (*parameters, *parameters, -1 if query.limit is None else query.limit),
    )


def recount(database: Database) -> None:
    """Correct the tallies. An error stays the same as records come and go, so no writer waits."""
    for tally in TALLIES:
        errors = database.rows(
            f"SELECT {tally.columns}, sum(number) FROM"
            f" (SELECT {tally.columns}, -number AS number FROM {tally.table}"
            f" UNION ALL {tally.counted()}) GROUP BY {tally.columns} HAVING sum(number) != 0"
        )
        for part in slices(errors):
            with database.writing() as connection:
                connection.executemany(tally.add(f"VALUES ({'?, ' * len(tally.key)}?)"), part)


def _can_tell(database: Database, query: Query) -> bool:
    tallied = Query(
        project=query.project,
        include_global=query.include_global,
        states=query.states,
        # They have "" for no type.
        types=query.types if all(query.types or ()) else None,
        order=query.order,
        limit=query.limit,
        offset=query.offset,
    )
    # Forgotten records are in the tallies until they are erased.
    return query == tallied and not database.rows("SELECT 1 FROM erasures LIMIT 1")


def _conditions(kinds: Sequence[str], query: Query, owners: Owners) -> tuple[str, list[object]]:
    source, parameters = selection(kinds, query, owners, showing="1")
    return source.partition(" WHERE ")[2], parameters
