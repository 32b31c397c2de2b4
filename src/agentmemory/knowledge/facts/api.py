"""Stating, ending and querying facts."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from pydantic import AliasChoices, Field

from agentmemory.common.clock import to_iso, to_millis
from agentmemory.common.errors import InvalidInputError, NotFoundError
from agentmemory.common.text import one_line
from agentmemory.core.budget import Item, Section, bullet
from agentmemory.core.extension_points import after_forget, context_section
from agentmemory.core.inputs import ContextInput, Limit, Name, ProjectInput, SnapshotInput
from agentmemory.core.jobs import job
from agentmemory.core.operations import Body, Reply, ok, operation
from agentmemory.core.paging import PageInput, page
from agentmemory.core.workspace import Call
from agentmemory.knowledge.facts.records import (
    DISTINCT,
    Ending,
    Fact,
    arranged,
    many_tag,
    predicate_key,
    subject_tag,
)
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Record, Timestamp, new_id

_IN_CONTEXT = 20


class AddFactInput(ProjectInput):
    subject: Name = Field(description="What it is about, such as `staging`.")
    predicate: Name = Field(description="The property, such as `port`.")
    object: Name = Field(description="The value.")
    valid_from: Timestamp | None = Field(None, description="When it became true. Default: now.")
    valid_to: Timestamp | None = Field(
        None, description="When it stopped being true. Without validFrom, ends the known fact."
    )
    many: bool = Field(
        False,
        validation_alias=AliasChoices("many", "manyValued"),
        description="The predicate can have several values at once, from now on.",
    )
    source: Name | None = Field(None, description="Who said it, or where it was seen.")


@operation("POST /facts", effect="write", status=201, tools=["memory_fact_add"])
def fact_add(call: Call, request: AddFactInput) -> Reply:
    """Record a value that changes over time, such as a port, an owner or a version. Use it when
    you learn or change one: the new value closes the old, which stays in history."""
    start = request.valid_from or call.now
    fact = Fact(
        id=new_id("fact", call.now),
        agent_id=call.private_owner,
        valid_from=start,
        recorded_at=call.now,
        endings=[Ending(valid_to=end, recorded_at=call.now)] if (end := request.valid_to) else [],
        **request.model_dump(include={"subject", "predicate", "object", "project", "source"}),
    )
    with call.write():
        known = arranged(_statements_like(call, fact), call.now)
        standing = next((f for f in known if f.current and f.object == fact.object), None)
        if end and standing and not request.valid_from:
            return Reply(ok(fact=_end(call, standing, end).public(), closed=[]))
        _require_order(start, end)
        fact = fact.changed(
            many=request.many or _is_many_valued(call, fact),
            number=max((each.number + 1 for each in known), default=0),
        )
        after = {each.id: each for each in _store(call, [*known, fact])}
    stated = after[after[fact.id].repeats or fact.id]
    closed = [
        after[each.id].public()
        for each in known
        if after[each.id].superseded_by == fact.id and not after[each.id].repeats
    ]
    return Reply(ok(fact=stated.public(), closed=closed), 201)


class EndFactInput(ProjectInput):
    id: Name | None = Field(None, description="The fact; or give subject and predicate.")
    subject: Name | None = None
    predicate: Name | None = None
    object: Name | None = Field(None, description="Only this value of a many-valued predicate.")
    valid_to: Timestamp | None = Field(None, description="When it stopped. Default: now.")


@operation("POST /facts/end", effect="write", tools=["memory_fact_end"], tool_list="all")
def fact_end(call: Call, request: EndFactInput) -> Body:
    """End a fact that has no new value. Use it when something is simply no longer so; the fact
    stays in history."""
    end = request.valid_to or call.now
    with call.write():
        if request.id:
            facts = [call.records.require(Fact, request.id)]
        elif request.subject and request.predicate:
            about = _about(request.subject, request.predicate)
            query = replace(_holding(about, call.now), project=request.project)
            facts = [
                fact
                for fact in call.records.find(Fact, query)
                if fact.project == request.project and request.object in (None, fact.object)
            ]
        else:
            raise InvalidInputError("Name the fact: give id, or subject and predicate.")
        if not facts:
            raise NotFoundError("No such fact holds now in that project. List facts to find it.")
        return ok(facts=[_end(call, fact, end).public() for fact in facts])


class FactsInput(PageInput, SnapshotInput):
    subject: Name | None = None
    predicate: Name | None = None
    as_of: Timestamp | None = Field(None, description="What was true at this time. Default: now.")
    known_at: Timestamp | None = Field(None, description="Use only what was recorded by then.")
    history: bool = Field(False, description="List every period, oldest first.")
    limit: Limit = 200


@operation("GET /facts", effect="read", tools=["memory_facts"])
def fact_list(call: Call, request: FactsInput) -> Body:
    """Look up facts: what is true now, what was true at a time, or a subject's whole history.
    Use it before relying on a value that may have changed."""
    query = _about(request.subject, request.predicate)
    moment = request.as_of or request.known_at or call.now
    if request.known_at is None:
        periods = replace(query, statuses=[DISTINCT], order="oldest")
        body = page(
            call, "facts", Fact, request, periods if request.history else _holding(query, moment)
        )
        facts = [fact.changed(current=fact.holds_at(call.now)) for fact in body["facts"]]
    else:
        statements = call.records.stream(Fact, replace(query, project=request.project))
        facts = [
            fact
            for fact in arranged(statements, request.known_at, request.known_at)
            if (not fact.repeats if request.history else fact.holds_at(moment))
        ]
        facts.sort(key=lambda fact: fact.valid_from, reverse=not request.history)
        body = ok(total=len(facts), limit=request.limit, offset=request.offset)
        facts = facts[request.offset :][: request.limit]
    return {**body, "facts": [fact.public() for fact in facts]}


@job()
def settle_facts(call: Call, key: str) -> None:
    """Runs when a period starts or ends, so that search follows."""
    with call.write():
        if fact := call.records.get(Fact, key.partition("@")[0]):
            _store(call, _statements_like(call, fact))


def settle_all_facts(call: Call) -> None:
    """An import or a merge of projects can bring together values that were stated apart."""
    stored = {fact.id: fact for fact in call.records.stream(Fact, Query(states=ALL_STATES))}
    for fact in arranged(stored.values(), call.now):
        # An imported fact also lacks the job that comes back when its period starts or ends.
        if fact != stored[fact.id] or max(fact.valid_from, fact.valid_to or call.now) > call.now:
            settle_facts(call, fact.id)


@context_section(order=35)
def _facts(call: Call, request: ContextInput) -> Section:
    query = replace(_holding(Query(), call.now), project=request.project, limit=_IN_CONTEXT)
    facts = call.records.find(Fact, query)
    items = [
        Item(
            fact.id,
            bullet(f"{one_line(fact.statement, 300)} (since {fact.valid_from:%Y-%m-%d})")
            + f" [{fact.id}]",
            gist=fact.statement,
        )
        for fact in facts
        if fact.recorded_at <= call.now
    ]
    return Section("Facts", items, share=0.15, more=call.records.count(Fact, query) - len(facts))


def _about(subject: str | None, predicate: str | None) -> Query:
    return Query(
        tags=[subject_tag(subject)] if subject else None,
        types=[predicate_key(predicate)] if predicate else None,
        states=ALL_STATES,
    )


def _holding(query: Query, moment: datetime) -> Query:
    just_after = moment + timedelta(milliseconds=1)
    return replace(
        query,
        statuses=[DISTINCT],
        states=ALL_STATES,
        before=just_after,
        min_rank=to_millis(just_after),
    )


def _statements_like(call: Call, fact: Fact, query: Query | None = None) -> list[Fact]:
    """What was stated in the same project, by the same owner, on the same subject and predicate."""
    query = replace(query or _about(fact.subject, fact.predicate), project=fact.project)
    return [
        other
        for other in call.workspace.store.records.find(Fact, query)
        if (other.project, other.agent_id) == (fact.project, fact.agent_id)
    ]


def _is_many_valued(call: Call, fact: Fact) -> bool:
    marked = Query(tags=[many_tag(fact.predicate)], states=ALL_STATES)
    return bool(_statements_like(call, fact, marked))


def _require_order(start: datetime, end: datetime | None) -> None:
    if end and end <= start:
        raise InvalidInputError(
            f"validTo: must be after validFrom ({to_iso(start)}). For a period in the past, "
            "give both."
        )


def _end(call: Call, fact: Fact, end: datetime) -> Fact:
    head = fact.repeats or fact.id
    statements = _statements_like(call, fact)
    run = [each for each in statements if head in (each.id, each.repeats)]
    if end < (start := min(each.valid_from for each in run)):
        raise InvalidInputError(f"validTo: must not be before the fact's start, {to_iso(start)}.")
    ending = Ending(valid_to=end, recorded_at=call.now)
    ended = [
        each.changed(endings=[*each.endings, ending]) if each in run else each
        for each in statements
    ]
    return next(each for each in _store(call, ended) if each.id == head)


def _store(call: Call, statements: Sequence[Fact]) -> list[Fact]:
    """Arrange and write these statements, and come back when a period starts or ends."""
    with call.write() as transaction:
        stored = [transaction.put(fact) for fact in arranged(statements, call.now)]
        for fact in stored:
            for moment in (fact.valid_from, fact.valid_to):
                if moment and moment > call.now and not fact.repeats:
                    key = f"{fact.id}@{to_millis(moment)}"
                    transaction.enqueue(settle_facts.__name__, key, run_at=moment)
    return stored


@after_forget
def _close_gaps(call: Call, forgotten: Sequence[Record]) -> None:
    """Forgetting a value undoes its closing of the one before."""
    for fact in forgotten:
        if isinstance(fact, Fact):
            _store(call, _statements_like(call, fact))
