"""A record's row with all that rewriting it needs, so that one read serves."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from agentmemory.store.row import Line, Located

READ = (
    "SELECT kind, id, value, tags, (SELECT terms FROM @.keywords WHERE seq = c.seq), seq,"
    " (SELECT forgotten_at FROM @.erasures WHERE seq = c.seq),"
    f" {', '.join(Line._fields)} FROM @.records c"
)


class Stored(NamedTuple):
    kind: str
    id: str
    value: str
    tags: list[str]
    terms: str | None
    located: Located


def stored_in(row: Sequence[Any]) -> Stored:
    kind, record_id, value, tags, terms, seq, forgotten_at, *line = row
    return Stored(kind, record_id, value, tags, terms, Located(seq, forgotten_at, Line(*line)))
