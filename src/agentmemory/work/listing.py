"""Lists that can also be searched."""

from dataclasses import replace

from pydantic import Field

from agentmemory.core.inputs import QueryText
from agentmemory.core.operations import Body
from agentmemory.core.paging import PageInput, page, page_of
from agentmemory.core.workspace import Call
from agentmemory.search.service import find
from agentmemory.store.query import Query
from agentmemory.store.record import Record

_MOST_HITS = 200


class SearchableInput(PageInput):
    query: QueryText | None = Field(None, description="Words to search for; best match first.")


def page_or_search(
    call: Call, name: str, kind: type[Record], request: SearchableInput, query: Query
) -> Body:
    if request.query is None:
        return page(call, name, kind, request, query)
    scope = replace(query, project=request.project)
    hits = find(call, request.query, scope, kinds=[kind], limit=_MOST_HITS)
    body = page_of(name, [hit.record for hit in hits], request)
    return {**body, "truncated": len(hits) == _MOST_HITS}
