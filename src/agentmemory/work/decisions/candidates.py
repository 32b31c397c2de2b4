"""Decisions that events and memories report, offered until someone confirms or dismisses them."""

from collections.abc import Iterator
from dataclasses import replace

from pydantic import Field

from agentmemory.common.errors import NotFoundError
from agentmemory.core.inputs import Input, Name, Text
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.paging import PageInput, page_of
from agentmemory.core.workspace import Call
from agentmemory.knowledge.events.records import Event
from agentmemory.knowledge.memories.records import BRIEF_SOURCE, Memory
from agentmemory.store.query import ALL_STATES, SEARCHABLE, Query
from agentmemory.store.record import Model, Timestamp, new_id, short_hash
from agentmemory.work.decisions.records import Decision, Verdict
from agentmemory.work.decisions.wording import Decided, decisions_in

_LATEST = 1000


class Candidate(Model):
    id: str
    title: str
    rationale: str
    source_id: str
    project: str | None
    decided_at: Timestamp


@operation(
    "GET /decisions/candidates", effect="read", tools=["memory_decision_ideas"], tool_list="all"
)
def decision_candidates(call: Call, request: PageInput) -> Body:
    """List the decisions that events and memories report and that are not recorded yet. Use it
    after a meeting or a week of work, then confirm or dismiss each."""
    return page_of("candidates", _candidates(call, request.project), request)


class ConfirmInput(Input):
    id: Name = Field(description="The candidate.")
    title: Name | None = Field(None, description="A better wording.")
    rationale: Text | None = Field(None, description="Why. Default: what its source says.")
    dismiss: bool = Field(False, description="It is no decision: do not offer it again.")


@operation(
    "POST /decisions/confirm", effect="write", tools=["memory_decision_confirm"], tool_list="all"
)
def decision_confirm(call: Call, request: ConfirmInput) -> Body:
    """Record a candidate as a decision, or dismiss it. Use it once you know that it was made."""
    with call.write() as transaction:
        source_id = request.id.rpartition(".")[0]
        source = call.records.get(Event, source_id) or call.records.get(Memory, source_id)
        offered = {each.id: each for each in _reported_by(source)} if source else {}
        found = offered.get(request.id)
        if found is None or call.records.get(Verdict, found.id):
            raise NotFoundError(f"No open candidate has the id {request.id!r}. List them again.")
        owner = call.private_owner
        transaction.put(
            Verdict(id=found.id, agent_id=owner, source_id=found.source_id, created_at=call.now)
        )
        if request.dismiss:
            return ok(dismissed=found.id)
        decision = Decision(
            id=new_id("dec", call.now),
            agent_id=owner,
            title=request.title or found.title,
            rationale=request.rationale or found.rationale,
            project=found.project,
            source_ids=[found.source_id],
            created_at=found.decided_at,
            updated_at=call.now,
        )
        return ok(decision=transaction.put(decision))


def _candidates(call: Call, project: str | None) -> list[Candidate]:
    scope = Query(project=project, states=SEARCHABLE, limit=_LATEST)
    sources: list[Event | Memory] = [
        *call.records.find(Event, scope),
        *(each for each in call.records.find(Memory, scope) if each.source != BRIEF_SOURCE),
    ]
    found = [candidate for source in sources for candidate in _reported_by(source)]
    judged = {key.id for key in call.records.keys(Verdict, Query(ids=[c.id for c in found]))}
    recorded = call.records.find(Decision, replace(scope, states=ALL_STATES))
    settled = {_gist(each) for each in recorded} | {_gist(c) for c in found if c.id in judged}
    distinct: dict[tuple[str | None, str], Candidate] = {}
    for candidate in sorted(found, key=lambda each: each.decided_at, reverse=True):
        if _gist(candidate) not in settled:
            distinct.setdefault(_gist(candidate), candidate)
    return list(distinct.values())


def _reported_by(source: Event | Memory) -> Iterator[Candidate]:
    text = source.text if isinstance(source, Event) else source.content
    stated = source.decision if isinstance(source, Event) else None
    for decided in [Decided(stated, text)] if stated else decisions_in(text):
        yield Candidate(
            id=f"{source.id}.{short_hash(decided.title)[:6]}",
            title=decided.title,
            rationale=decided.reason or "No reason was given.",
            source_id=source.id,
            project=source.project,
            decided_at=source.created_at,
        )


def _gist(decision: Candidate | Decision) -> tuple[str | None, str]:
    return decision.project, " ".join(decision.title.casefold().split()).rstrip(".")
