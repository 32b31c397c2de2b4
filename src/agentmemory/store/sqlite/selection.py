"""The one place where a `Query` becomes SQL."""

import json
from collections.abc import Sequence
from datetime import datetime

from agentmemory.common.clock import to_millis
from agentmemory.store.query import (
    GLOBAL,
    Order,
    Query,
)

ORDERINGS: dict[Order, str] = {
    "newest": "c.time DESC, c.seq DESC",
    "oldest": "c.time, c.seq",
    "highest": "c.rank DESC, c.time DESC, c.seq DESC",
    "lowest": "c.rank, c.time, c.seq",
    "stored": "c.seq",
}
# The first half is worked out once, and spares a look-up for each row while nothing is hidden.
VISIBLE = "(NOT EXISTS (SELECT 1 FROM erasures) OR c.seq NOT IN (SELECT seq FROM erasures))"
HIDDEN = "EXISTS (SELECT 1 FROM erasures e WHERE e.seq = c.seq)"


def selection(
    kinds: Sequence[str], query: Query, agent_ids: Sequence[str] | None, showing: str = VISIBLE
) -> tuple[str, list[object]]:
    """Return `catalog c ... WHERE ...` and its parameters."""
    conditions = [showing]
    parameters: list[object] = []

    def any_of(column: str, values: Sequence[object] | None, template: str = "{}") -> None:
        if values is None:
            return
        # SQLite limits the parameters, and with `IN ()` it refuses to use a partial index.
        if not 0 < len(values) <= 100:
            conditions.append(template.format(f"{column} IN (SELECT value FROM json_each(?))"))
            parameters.append(json.dumps(list(values)))
        else:
            conditions.append(template.format(f"{column} IN ({','.join('?' * len(values))})"))
            parameters.extend(values)

    def compare(condition: str, value: datetime | float | str | None) -> None:
        if value is not None:
            conditions.append(condition)
            parameters.append(to_millis(value) if isinstance(value, datetime) else value)

    any_of("c.kind", kinds)
    if query.project is not None:
        any_of("c.project", [query.project, GLOBAL] if query.include_global else [query.project])
    any_of("c.agent_id", agent_ids)
    any_of("c.id", query.ids)
    any_of("c.seq", query.seqs)
    any_of("c.type", query.types)
    any_of("c.status", query.statuses)
    any_of("c.state", query.states)
    any_of("tag", query.tags, "c.seq IN (SELECT seq FROM tags WHERE {})")
    compare("c.session_id = ?", query.session_id)
    compare("c.time >= ?", query.after)
    compare("c.time < ?", query.before)
    compare("c.rank >= ?", query.min_rank)
    compare("c.expires_at <= ?", query.expired_by)
    return f"catalog c {_access_path(query)} WHERE {' AND '.join(conditions)}", parameters


def _access_path(query: Query) -> str:
    """Name the narrowest index: with no statistics, the planner would walk a whole kind."""
    if query.ids is not None:
        return "INDEXED BY catalog_by_id" if query.ids else ""
    if query.seqs is not None or query.tags is not None:
        return "NOT INDEXED"  # Leaves look-up by seq.
    if query.session_id is not None:
        return "INDEXED BY catalog_by_session"
    if query.expired_by is not None:
        return "INDEXED BY catalog_by_expiry"
    if query.project is not None:
        return "INDEXED BY catalog_by_project"
    return ""
