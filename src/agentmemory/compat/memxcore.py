"""MemXCore's ten tools, under its names and with its arguments. They are the list `memxcore`."""

import re
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from pydantic import ConfigDict, Field, field_validator

from agentmemory.common.errors import ForbiddenError, InvalidInputError
from agentmemory.core.forgetting import erase
from agentmemory.core.inputs import (
    Input,
    Name,
    ProjectInput,
    QueryText,
    Text,
    from_json_text,
    parse,
)
from agentmemory.core.operations import Body, Effect, H, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.facts.api import AddFactInput, fact_add
from agentmemory.knowledge.facts.records import DISTINCT, Fact
from agentmemory.knowledge.memories.api import RememberInput, remember
from agentmemory.knowledge.memories.categories import (
    Category,
    CategoryInput,
    CategoryName,
    category_for,
    category_set,
)
from agentmemory.knowledge.memories.records import Memory, MemoryType
from agentmemory.knowledge.mentions import entity_key, entity_tag
from agentmemory.recall.search.api import SearchInput, search
from agentmemory.search.reindex import reindex
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Timestamp
from agentmemory.store.slices import slices
from agentmemory.upkeep.consolidation.api import ConsolidateInput, consolidate

_TYPES: dict[str, MemoryType] = {
    "user_model": "preference",
    "domain": "fact",
    "project_state": "task",
    "episodic": "fact",
    "references": "fact",
}
_JOURNAL_SOURCE = "MemXCore journal/"
_CATEGORIES_KEY = "memory.categories"
_NOT_NEEDED = re.compile(
    r"compaction\.(?:strategy|threshold_tokens|min_entries|check_interval|stale_minutes)"
    r"|rag\.(?:top_k|rrf_k)"
)
_MOST_TRIPLES = 500
_MOST_CATEGORIES = 100


def _tool(name: str, effect: Effect) -> Callable[[H], H]:
    return operation(effect=effect, tools=[name], tool_list="memxcore")


class _Arguments(Input):
    model_config = ConfigDict(alias_generator=None)

    # The caller has chosen the tenant by it before any handler runs.
    tenant_id: Name | None = Field(None, description="Use this tenant's memory.")


class _ProjectArguments(_Arguments, ProjectInput):
    model_config = ConfigDict(alias_generator=None)


class RememberArguments(_ProjectArguments):
    text: Text
    category: CategoryName | None = Field(
        None, description=f"One of {', '.join(_TYPES)}, or one of your own."
    )
    permanent: bool = Field(False, description="Pin it: it is in every context, and never fades.")


@_tool("remember", "write")
def memxcore_remember(call: Call, request: RememberArguments) -> Body:
    """Save something for later sessions. Use it when you learn a preference, a decision or a fact.
    The category user_model holds in every project."""
    defined = category_for(call, request.text, request.category)
    memory = RememberInput(
        content=request.text,
        type=None if defined and defined.type else _TYPES.get(request.category or ""),
        category=request.category,
        tier="core" if request.permanent else None,
        project=None if request.category == "user_model" else request.project,
    )
    return remember(call, memory)


class SearchArguments(_ProjectArguments):
    query: QueryText
    max_results: int = Field(5, ge=1)
    after: Timestamp | None = Field(None, description="From this date or time on.")
    before: Timestamp | None = Field(None, description="Up to and including this date or time.")

    @field_validator("before", mode="before")
    @classmethod
    def _end_of_day(cls, value: object) -> object:
        is_day = isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value)
        return f"{value}T23:59:59.999Z" if is_day else value


@_tool("search", "read")
def memxcore_search(call: Call, request: SearchArguments) -> Body:
    """Search memory by meaning and keywords. Use it at the start of a session, and before you
    work out something that may have come up before."""
    options = SearchInput(
        query=request.query,
        limit=request.max_results,
        project=request.project,
        after=request.after,
    )
    # Not validated again: the end of the last day that is accepted lies just past the limit.
    options.before = request.before and request.before + timedelta(milliseconds=1)
    categories = {*_TYPES, *(each.name for each in call.records.find(Category))}
    results = []
    for hit in search(call, options)["results"]:
        record = hit["observation"]
        results.append(
            {
                "id": record["id"],
                "content": record["narrative"] if hit["kind"] == Memory.kind else hit["passage"],
                "category": next((c for c in record.get("concepts", ()) if c in categories), ""),
                "source": hit["kind"],
                "timestamp": record["timestamp"],
                **{k: hit[k] for k in ("score", "stale", "when", "whenNot") if k in hit},
            }
        )
    return ok(results=results)


class CompactArguments(_ProjectArguments):
    force: bool = Field(False, description="Makes no difference: it always runs.")


@_tool("compact", "write")
def memxcore_compact(call: Call, request: CompactArguments) -> Body:
    """Summarise recent sessions and draw out what recurs. Use it at the end of a session."""
    return consolidate(call, ConsolidateInput(project=request.project))


@_tool("flush", "read")
def memxcore_flush(call: Call, request: _Arguments) -> Body:
    """Count the memories that are safe on disk, which is all of them: a save is never buffered.
    Use it only if your rules ask for it."""
    return ok(buffered=0, stored=call.records.count(Memory, Query(states=ALL_STATES)))


class ReindexArguments(_Arguments):
    category: Name | None = Field(None, description="Makes no difference: all are rebuilt.")


@_tool("reindex", "write")
def memxcore_reindex(call: Call, request: ReindexArguments) -> Body:
    """Rebuild the search index. Use it if search misses a record that is there."""
    return reindex(call, request)


class PurgeArguments(_Arguments):
    keep_days: int = Field(30, ge=0, le=36500)


@_tool("purge_journal", "delete")
def memxcore_purge_journal(call: Call, request: PurgeArguments) -> Body:
    """Erase the entries imported from MemXCore's journal that are older than keep_days and still
    archival. Use it only when the user asks. Nothing else is touched."""
    end = call.now - timedelta(days=request.keep_days)
    old = call.records.stream(Memory, Query(statuses=["archival"], states=ALL_STATES, before=end))
    entries = [each for each in old if (each.source or "").startswith(_JOURNAL_SOURCE)]
    for part in slices(entries):
        erase(call, part)
    return ok(purged=len(entries))


class ConfigArguments(_Arguments):
    key: Name = Field(description=f"`{_CATEGORIES_KEY}` is the one that has an effect.")
    value: Text = Field(description='JSON such as [{"id": "ops", "description": "..."}].')


@_tool("set_config", "write")
def memxcore_set_config(call: Call, request: ConfigArguments) -> Body:
    """Define categories of memories. Use it when the user asks for one. It cannot change the
    server's settings, such as models, keys, addresses or access."""
    if _NOT_NEEDED.fullmatch(request.key):
        return ok(applied=False, note=f"{request.key} has no counterpart here. Nothing changed.")
    if request.key != _CATEGORIES_KEY:
        raise ForbiddenError(
            f"A tool can set only {_CATEGORIES_KEY}. The user changes the server's settings with "
            "`agentmemory config set`."
        )
    categories = [parse(CategoryInput, each) for each in _json_list(request.value)]
    with call.write():
        stored = [category_set(call, each)["category"] for each in categories]
    return ok(applied=True, categories=stored)


def _json_list(text: str) -> list[Any]:
    try:
        value = from_json_text(text)
    except ValueError as error:
        raise InvalidInputError(f"value: is not valid JSON: {error}.") from None
    if not isinstance(value, list) or len(value) > _MOST_CATEGORIES:
        raise InvalidInputError(f"value: must be a list of up to {_MOST_CATEGORIES} categories.")
    return value


class TripleArguments(_ProjectArguments):
    subject: Name
    predicate: Name
    object: Name
    valid_from: Timestamp | None = Field(None, description="When it became true. Default: now.")


@_tool("kg_add", "write")
def memxcore_kg_add(call: Call, request: TripleArguments) -> Body:
    """Add a relationship, such as Alice leads frontend-team. Use it when you learn how two things
    are connected. It does not end other values of the same predicate."""
    fields = request.model_dump(exclude={"tenant_id", "agent_id"})
    return fact_add(call, AddFactInput(**fields, many=True)).body


class EntityArguments(_ProjectArguments):
    entity: Name = Field(description="A person, project, tool or service.")


class QueryArguments(EntityArguments):
    as_of: Timestamp | None = Field(None, description="What held at this time. Default: now.")


@_tool("kg_query", "read")
def memxcore_kg_query(call: Call, request: QueryArguments) -> Body:
    """List the relationships that have an entity as subject or object. Use it to learn how
    something is connected, now or at a date."""
    facts = [each for each in _facts_on(call, request) if each.holds_at(request.as_of or call.now)]
    return _triples(facts)


@_tool("kg_timeline", "read")
def memxcore_kg_timeline(call: Call, request: EntityArguments) -> Body:
    """List every relationship that an entity has had, oldest first. Use it for its history."""
    return _triples(_facts_on(call, request))


def _facts_on(call: Call, request: EntityArguments) -> list[Fact]:
    query = Query(
        project=request.project,
        tags=[entity_tag(request.entity)],
        statuses=[DISTINCT],
        states=ALL_STATES,
        order="oldest",
    )
    key = entity_key(request.entity)
    facts = call.records.stream(Fact, query)
    return [each for each in facts if key in (entity_key(each.subject), entity_key(each.object))]


def _triples(facts: list[Fact]) -> Body:
    fields = {"id", "subject", "predicate", "object", "valid_from"}
    triples = [
        each.model_dump(mode="json", include=fields, by_alias=False)
        | {"ended": each.to_json().get("validTo")}
        for each in facts[-_MOST_TRIPLES:]
    ]
    return ok(triples=triples, total=len(facts))
