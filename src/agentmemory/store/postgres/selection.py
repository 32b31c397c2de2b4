"""The one place where a `Query` becomes SQL."""

from collections.abc import Sequence
from datetime import datetime

from agentmemory.common.clock import to_millis
from agentmemory.store.postgres.pool import numbers
from agentmemory.store.query import ALL_STATES, GLOBAL, Order, Selection

ORDERINGS: dict[Order, str] = {
    "newest": "c.time DESC, c.seq DESC",
    "oldest": "c.time, c.seq",
    "highest": "c.rank DESC, c.time DESC, c.seq DESC",
    "lowest": "c.rank, c.time, c.seq",
    "stored": "c.seq",
}
# OFFSET 0 keeps the planner from rearranging a subquery, so that its access path is as written.
HIDDEN = "EXISTS (SELECT FROM @.erasures e WHERE e.seq = c.seq OFFSET 0)"
# The first half is worked out once, and spares a look-up for each row while nothing is hidden.
VISIBLE = f"(NOT EXISTS (SELECT FROM @.erasures) OR NOT {HIDDEN})"


def record_at(seq: str) -> str:
    """The record with this seq as `c`, to follow a comma in FROM."""
    return f"LATERAL (SELECT * FROM @.records WHERE seq = {seq} OFFSET 0) c"


class Sql:
    """Gathers the parameters of a statement about the records that a selection names."""

    def __init__(self, selection: Selection) -> None:
        self.selection, self.query = selection, selection.query
        self.parameters: list[object] = []

    def bind(self, value: object, cast: str) -> str:
        self.parameters.append(value)
        return f"${len(self.parameters)}::{cast}"

    @property
    def projects(self) -> list[str] | None:
        if self.query.project is None:
            return None
        with_global = self.query.include_global and self.query.project != GLOBAL
        return [self.query.project, GLOBAL] if with_global else [self.query.project]

    @property
    def is_narrow(self) -> bool:
        """Whether an index leads to few records, whatever the size of the project."""
        query = self.query
        given = (query.ids, query.seqs, query.tags, query.session_id, query.expired_by)
        return any(value is not None for value in given)

    def matches(self) -> str:
        """`... c WHERE ...`, to follow FROM."""
        return f"{self._narrowest()} WHERE {self.conditions()}"

    def page(self, columns: str, order: Order | None = None) -> str:
        """A query for these columns of the matches, in order, within the limit and offset."""
        query, ordering = self.query, ORDERINGS[order or self.query.order]
        by_time = (order or query.order) in ("newest", "oldest")
        if query.limit is not None and by_time and not self.is_narrow:
            # An index gives one kind in one project in order, so each is read only so far.
            most = self.bind(query.limit + query.offset, "bigint")
            runs, run = self._runs()
            source = (
                f"{runs}, LATERAL (SELECT * FROM @.records c WHERE {run}"
                f" AND {self.conditions(in_run=True)} ORDER BY {ordering} LIMIT {most}) c"
            )
        else:
            source = self.matches()
        limit, offset = self.bind(query.limit, "bigint"), self.bind(query.offset, "bigint")
        return f"SELECT {columns} FROM {source} ORDER BY {ordering} LIMIT {limit} OFFSET {offset}"

    def conditions(self, *, in_run: bool = False) -> str:
        """All that a record `c` must meet. In a run, its kind and project are settled."""
        kinds, query, owners, hidden = self.selection
        found = [HIDDEN if hidden else VISIBLE]
        texts = {"agent_id": owners, "id": query.ids, "type": query.types, "status": query.statuses}
        if not in_run:
            texts |= {"kind": kinds, "project": self.projects}
        found += [
            f"c.{column} {self._among(values)}"
            for column, values in texts.items()
            if values is not None
        ]
        if query.seqs is not None:
            found.append(f"c.seq IN (SELECT unnest({self.bind(numbers(query.seqs), 'bigint[]')}))")
        if not set(query.states).issuperset(ALL_STATES):
            found.append(f"c.state = ANY('{numbers([int(each) for each in query.states])}')")
        if query.tags is not None:
            found.append(f"c.tags && {self.bind(list(query.tags), 'text[]')}")
        if query.session_id is not None:
            found.append(f"c.session_id = {self.bind(query.session_id, 'text')}")
        if query.min_rank is not None:
            found.append(f"c.rank >= {self.bind(float(query.min_rank), 'float8')}")
        found += self._comparisons({"c.expires_at <=": query.expired_by})
        return " AND ".join([*found, *self.period("c")])

    def period(self, table: str) -> list[str]:
        query = self.query
        return self._comparisons({f"{table}.time >=": query.after, f"{table}.time <": query.before})

    def _comparisons(self, moments: dict[str, datetime | None]) -> list[str]:
        return [
            f"{comparison} {self.bind(to_millis(moment), 'bigint')}"
            for comparison, moment in moments.items()
            if moment is not None
        ]

    def _among(self, values: Sequence[str]) -> str:
        if len(values) == 1:
            return f"= {self.bind(values[0], 'text')}"
        if len(values) > 50:  # Hashed, where ANY would search the list for each row.
            return f"IN (SELECT unnest({self.bind(list(values), 'text[]')}))"
        return f"= ANY({self.bind(list(values), 'text[]')})"

    def _runs(self) -> tuple[str, str]:
        """Each kind in each project, and the condition for the records of one."""
        runs = f"unnest({self.bind(list(self.selection.kinds), 'text[]')}) k(kind)"
        if (projects := self.projects) is None:
            return runs, "c.kind = k.kind"
        runs += f", unnest({self.bind(projects, 'text[]')}) p(project)"
        return runs, "c.project = p.project AND c.kind = k.kind"

    def _narrowest(self) -> str:
        query = self.query
        if query.ids is not None:
            path = f"c.id = ANY({self.bind(list(query.ids), 'text[]')})"
        elif query.seqs is not None:
            path = f"c.seq = ANY({self.bind(numbers(query.seqs), 'bigint[]')})"
        elif query.tags is not None:
            path = (
                "c.seq = ANY(ARRAY(SELECT seq FROM @.tags WHERE hash = ANY(ARRAY("
                f"SELECT hashtextextended(unnest({self.bind(list(query.tags), 'text[]')}), 0)))))"
            )
        elif query.session_id is not None:
            path = f"c.session_id = {self.bind(query.session_id, 'text')}"
            # With `|| ''` the kind cannot draw the planner to another index.
            path += f" AND c.kind || '' {self._among(self.selection.kinds)}"
        elif query.expired_by is not None:
            (path,) = self._comparisons({"c.expires_at <=": query.expired_by})
        else:
            runs, run = self._runs()
            run = " AND ".join([run, *self.period("c")])
            return f"{runs}, LATERAL (SELECT * FROM @.records c WHERE {run} OFFSET 0) c"
        return f"(SELECT * FROM @.records c WHERE {path} OFFSET 0) c"
