"""One shape for every list: a page of items, with the total."""

from collections.abc import Sequence
from dataclasses import replace

from agentmemory.core.inputs import Limit, Offset, ProjectInput
from agentmemory.core.operations import Body, ok
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query
from agentmemory.store.record import Record


class PageInput(ProjectInput):
    limit: Limit = 50
    offset: Offset = 0


def page(call: Call, name: str, kind: type[Record], request: PageInput, query: Query) -> Body:
    """Return `{<name>: [...], total, limit, offset}` for the request's project and page."""
    query = replace(query, project=request.project, limit=request.limit, offset=request.offset)
    return ok(
        **{name: call.records.find(kind, query)},
        total=call.records.count(kind, query),
        limit=request.limit,
        offset=request.offset,
    )


def page_of(name: str, items: Sequence[object], request: PageInput) -> Body:
    """The same reply, for a list that was worked out in full."""
    shown = items[request.offset :][: request.limit]
    return ok(**{name: shown}, total=len(items), limit=request.limit, offset=request.offset)
