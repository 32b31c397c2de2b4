"""Facets: `dimension:value` labels on actions, memories and observations."""

from collections import Counter, defaultdict
from typing import Literal

from pydantic import Field

from agentmemory.capture.records import Observation
from agentmemory.common.errors import InvalidInputError
from agentmemory.compat.node.records import Facet, facet_tag
from agentmemory.core.forgetting import erase
from agentmemory.core.inputs import Input, Limit, Name, ProjectInput, StringList
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory
from agentmemory.store.query import Query, source_tag
from agentmemory.store.record import Record, new_id
from agentmemory.work.actions.records import Action

TargetType = Literal["action", "memory", "observation"]

_TARGETS: dict[str, type[Record]] = {kind.kind: kind for kind in (Action, Memory, Observation)}


class TargetInput(Input):
    target_id: Name = Field(description="The action, memory or observation.")


def _facets_of(call: Call, request: TargetInput) -> list[Facet]:
    return call.records.find(Facet, Query(tags=[source_tag(request.target_id)], order="stored"))


class TagInput(TargetInput):
    target_type: TargetType
    dimension: Name = Field(description="Such as `team`.")
    value: Name = Field(description="Such as `web`.")


@operation("POST /facets", effect="write", tools=["memory_facet_tag"], tool_list="all")
def facet_add(call: Call, request: TagInput) -> Body:
    """Label an action, memory or observation with `dimension:value`. Use it to find records later
    with memory_facet_query."""
    with call.write() as transaction:
        target = call.records.require(_TARGETS[request.target_type], request.target_id)
        for known in _facets_of(call, request):
            if (known.dimension, known.value) == (request.dimension, request.value):
                return ok(facet=known, skipped=True)
        facet = Facet(
            id=new_id("fct", call.now),
            agent_id=call.private_owner,
            project=target.entry().project,
            created_at=call.now,
            **request.model_dump(exclude={"agent_id"}),
        )
        return ok(facet=transaction.put(facet))


class RemoveInput(TargetInput):
    dimension: Name
    value: Name | None = Field(None, description="Default: every value of the dimension.")


@operation("POST /facets/remove", effect="delete")
def facet_remove(call: Call, request: RemoveInput) -> Body:
    """Take labels off a record."""
    going = [
        facet
        for facet in _facets_of(call, request)
        if facet.dimension == request.dimension and request.value in (None, facet.value)
    ]
    return ok(removed=len(erase(call, going).named))


@operation("GET /facets", effect="read")
def facet_list(call: Call, request: TargetInput) -> Body:
    """List a record's labels by dimension."""
    values = defaultdict(list)
    for facet in _facets_of(call, request):
        values[facet.dimension].append(facet.value)
    return ok(dimensions=[{"dimension": name, "values": each} for name, each in values.items()])


class ScopeInput(ProjectInput):
    target_type: TargetType | None = None

    def query(self, tags: list[str] | None = None) -> Query:
        types = [self.target_type] if self.target_type else None
        return Query(project=self.project, types=types, tags=tags)


class MatchInput(ScopeInput):
    match_all: StringList = Field(
        [], description="Labels, as `dimension:value`, that it must have."
    )
    match_any: StringList = Field([], description="Labels of which it must have one.")
    limit: Limit = 50


@operation("POST /facets/query", effect="read", tools=["memory_facet_query"], tool_list="all")
def facet_query(call: Call, request: MatchInput) -> Body:
    """Find records by their `dimension:value` labels, the latest labelled first. Use it after
    labelling with memory_facet_tag."""
    wanted = [*request.match_all, *request.match_any]
    if not wanted or not all(":" in label for label in wanted):
        raise InvalidInputError("Give matchAll or matchAny, with labels such as `team:web`.")
    matched = defaultdict(list)
    tags = [facet_tag(*label.split(":", 1)) for label in wanted]
    for facet in call.records.stream(Facet, request.query(tags)):
        matched[facet.target_id, facet.target_type].append(f"{facet.dimension}:{facet.value}")
    results = [
        {"targetId": target_id, "targetType": target_type, "matchedFacets": sorted(labels)}
        for (target_id, target_type), labels in matched.items()
        if set(labels).issuperset(request.match_all)
        and (not request.match_any or set(labels).intersection(request.match_any))
    ]
    return ok(results=results[: request.limit])


@operation("GET /facets/stats", effect="read")
def facet_stats(call: Call, request: ScopeInput) -> Body:
    """Count the records under each value of each dimension."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for facet in call.records.stream(Facet, request.query()):
        counts[facet.dimension][facet.value] += 1
    return ok(
        dimensions=[
            {"dimension": name, "values": [{"value": v, "count": n} for v, n in of.most_common()]}
            for name, of in sorted(counts.items())
        ],
        totalFacets=sum(each.total() for each in counts.values()),
    )
