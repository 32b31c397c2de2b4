"""The routes and tools of the agentic search."""

from pydantic import Field

from agentmemory.common.text import one_line
from agentmemory.core.inputs import QueryText
from agentmemory.core.operations import Body, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.entities.records import FiledSearch
from agentmemory.knowledge.mentions import Entity, mentioned
from agentmemory.recall.agentic.search import AgenticSearch
from agentmemory.recall.search.api import SearchOptions, listing, scope_of
from agentmemory.recall.search.replies import Format
from agentmemory.store.query import Query
from agentmemory.store.record import new_id

_MOST_FILED_HITS, _MOST_FILED_ENTITIES, _LONGEST_FILED = 5, 8, 300


class AgenticInput(SearchOptions):
    query: QueryText = Field(description="A question, which may have several parts.")
    context: QueryText | None = Field(
        None, description="What you are doing, such as `deploying to staging`. It reorders hits."
    )
    max_hops: int = Field(
        2, ge=0, le=4, description="How far to follow links. A counting question goes one further."
    )
    limit: int = Field(10, ge=1, description="The most hits to return, up to 100.")
    format: Format = Field("compact", description="`compact`, `narrative` or `full`.")


class FilingInput(AgenticInput):
    file_back: bool = Field(
        False, description="File the result on the timeline of the entities in the question."
    )


@operation(
    "GET /agentic-search",
    effect="read",
    tools=["memory_agentic_search"],
    tool_list="all",
    filters_by_agent=True,
)
def agentic_search(call: Call, request: AgenticInput) -> Body:
    """Search for a question whose answer is spread over several records. It splits the question,
    follows the entities, links and facts in the hits, and ranks for your `context`. Use it for
    "how many", "list all" and questions in several steps, when memory_recall finds only a part."""
    return _answer(call, request)[0]


@operation(
    "POST /agentic-search",
    effect="write",
    tools=["memory_file_search"],
    tool_list="all",
    tool_defaults={"fileBack": True},
    filters_by_agent=True,
)
def file_search(call: Call, request: FilingInput) -> Body:
    """Run an agentic search and, with `fileBack`, file its result on the timeline of each entity
    that the question names. Use it when memory_brief should later show what was found."""
    body, entities = _answer(call, request)
    if request.file_back:
        found = [hit.get("obsId") or hit["observation"]["id"] for hit in body["results"]]
        body["filed"] = _file(call, request, entities, found[:_MOST_FILED_HITS])
    return body


def _answer(call: Call, request: AgenticInput) -> tuple[Body, list[Entity]]:
    scope, kinds = scope_of(call, request)
    search = AgenticSearch(call, scope, kinds, request.as_of)
    found = search.run(request.query, request.context, request.max_hops, request.most_hits)
    hits = found.hits[: request.most_hits]
    body = listing(call, request.query, hits, request, scope, kinds, found.reasons)
    return {**body, "parts": found.parts, "hops": found.hops}, found.entities


def _file(call: Call, request: FilingInput, known: list[Entity], found: list[str]) -> Body:
    named = list({each.key: each for each in (*mentioned(request.query), *known)}.values())
    if not (named and found):
        reason = "The question names no known entity" if found else "Nothing was found"
        return {"entities": [], "notice": f"{reason}, so nothing was filed."}
    filed = FiledSearch(
        id=new_id("search", call.now),
        agent_id=call.agent_id,
        query=one_line(request.query, _LONGEST_FILED),
        context=one_line(request.context or "", _LONGEST_FILED) or None,
        project=scope_of(call, request)[0].project,
        created_at=call.now,
        named=named[:_MOST_FILED_ENTITIES],
        found_ids=found,
    )
    with call.write() as transaction:
        same = Query(project=filed.project, tags=filed.entry().tags[:1], limit=1)
        last = call.records.first(FiledSearch, same)
        # Asking again, with the same answer, adds nothing to a timeline.
        told = {"query", "context", "project", "found_ids"}
        if last and last.model_dump(include=told) == filed.model_dump(include=told):
            filed = last
        else:
            transaction.put(filed)
    return {"id": filed.id, "entities": [each.name for each in filed.named]}
