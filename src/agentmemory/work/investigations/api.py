"""Debugging by hypothesis and evidence, kept so that nobody tests a dead end twice."""

from pydantic import AliasChoices, Field

from agentmemory.common.errors import ConflictError, InvalidInputError, NotFoundError
from agentmemory.common.text import one_line
from agentmemory.core.budget import Item, Section
from agentmemory.core.extension_points import context_section
from agentmemory.core.inputs import ContextInput, Input, Name, ProjectInput, StringList, Text
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory
from agentmemory.store.query import Query
from agentmemory.store.record import new_id
from agentmemory.work.investigations.precedents import (
    as_precedent,
    earlier_rejections,
    rejections_among,
    related_investigations,
)
from agentmemory.work.investigations.records import (
    Evidence,
    EvidenceResult,
    Hypothesis,
    Investigation,
    InvestigationStatus,
)
from agentmemory.work.listing import SearchableInput, page_or_search
from agentmemory.work.verb_tool import verb_tool

_REJECTIONS_BEFORE_ADVICE = 2
_IN_CONTEXT = 5
_FINDINGS_IN_CONTEXT = 6


class StartInput(ProjectInput):
    symptom: Text = Field(description="What goes wrong, with the error's own words.")
    files: StringList = Field([], description="Paths it concerns.")


@operation("POST /debug/start", effect="write", status=201)
def debug_start(call: Call, request: StartInput) -> Body:
    """Open an investigation. `related` holds earlier ones of similar symptoms, with their causes,
    and what was ruled out and why."""
    related = related_investigations(call, request.symptom, request.project)
    investigation = Investigation(
        id=new_id("dbg", call.now),
        agent_id=call.private_owner,
        symptom=request.symptom,
        project=request.project,
        files=request.files,
        created_at=call.now,
        updated_at=call.now,
    )
    return ok(investigation=_save(call, investigation), related=list(map(as_precedent, related)))


class InvestigationInput(Input):
    investigation_id: Name = Field(description="The id that `start` returned.")


class HypothesisInput(InvestigationInput):
    text: Text = Field(description="The suspected cause, or what was observed.")


@operation("POST /debug/hypothesis", effect="write", status=201)
def debug_hypothesis(call: Call, request: HypothesisInput) -> Body:
    """Add a suspected cause. `ruledOutBefore` says where much the same one was rejected."""
    earlier = earlier_rejections(call, _open(call, request), request.text)
    with call.write():
        investigation = _open(call, request)
        number = len(investigation.hypotheses) + 1
        hypothesis = Hypothesis(id=f"H{number}", text=request.text, created_at=call.now)
        _save(call, investigation.changed(hypotheses=[*investigation.hypotheses, hypothesis]))
    return ok(hypothesis=hypothesis, ruledOutBefore=earlier)


class AboutHypothesisInput(InvestigationInput):
    hypothesis_id: Name | None = Field(
        None, description="Such as H1. It may be left out while only one is being tested."
    )


class VerdictInput(AboutHypothesisInput):
    only_if_testing: bool = Field(False, description="Refuse if it was decided meanwhile.")


class EvidenceInput(AboutHypothesisInput):
    text: Text = Field(description="What was observed.")
    result: EvidenceResult = Field(
        "neutral",
        validation_alias=AliasChoices("result", "verdict"),
        description="What the evidence says about the hypothesis.",
    )


@operation("POST /debug/evidence", effect="write", status=201)
def debug_evidence(call: Call, request: EvidenceInput) -> Body:
    """Record an observation that supports or contradicts a hypothesis, or is neutral."""
    with call.write():
        investigation = _open(call, request)
        about = None
        testing_one = len(investigation.having("testing")) == 1
        if request.hypothesis_id or request.result != "neutral" or testing_one:
            about = _hypothesis(investigation, request).id
        evidence = Evidence(
            text=request.text, result=request.result, hypothesis_id=about, created_at=call.now
        )
        _save(call, investigation.changed(evidence=[*investigation.evidence, evidence]))
    return ok(evidence=evidence)


class RejectInput(VerdictInput):
    reason: Text = Field(description="Why the hypothesis is wrong, or right.")


@operation("POST /debug/reject", effect="write")
def debug_reject(call: Call, request: RejectInput) -> Body:
    """Rule a hypothesis out. From the second rejection in a row, the reply carries `advice`."""
    with call.write():
        investigation = _open(call, request)
        hypothesis = _to_decide(investigation, request)
        streak = investigation.rejections_in_a_row + (hypothesis.status != "rejected")
        investigation = investigation.changed(rejections_in_a_row=streak)
        reply = _decide(call, investigation, hypothesis, "rejected", request.reason)
    if streak >= _REJECTIONS_BEFORE_ADVICE:
        reply["advice"] = (
            f"{streak} hypotheses in a row were wrong. Change your approach: go back to the "
            "symptom, reproduce it in the smallest case, and gather evidence before guessing again."
        )
    return {**reply, "rejectionsInARow": streak}


class ConfirmInput(VerdictInput):
    reason: Text | None = Field(None, description="What proved it.")


@operation("POST /debug/confirm", effect="write")
def debug_confirm(call: Call, request: ConfirmInput) -> Body:
    """Mark a hypothesis as the cause."""
    with call.write():
        investigation = _open(call, request).changed(rejections_in_a_row=0)
        hypothesis = _to_decide(investigation, request)
        return _decide(call, investigation, hypothesis, "confirmed", request.reason)


class EndInput(InvestigationInput):
    resolution: Text = Field(description="What fixed it, or why it was given up.")
    abandoned: bool = Field(False, description="End it unsolved, and save no bug memory.")


@operation("POST /debug/end", effect="write")
def debug_end(call: Call, request: EndInput) -> Body:
    """Close an investigation. Its symptom, cause, resolution and dead ends become a bug memory."""
    with call.write() as transaction:
        ended = _open(call, request).changed(resolution=request.resolution, ended_at=call.now)
        if request.abandoned:
            return ok(investigation=_save(call, ended.changed(status="abandoned")))
        memory = transaction.put(
            Memory(
                id=new_id("mem", call.now),
                agent_id=call.agent_id,
                created_at=call.now,
                updated_at=call.now,
                type="bug",
                title=one_line(ended.symptom, 80),
                content="\n".join([ended.symptom, *ended.findings()]),
                project=ended.project,
                files=ended.files,
                source_ids=[ended.id],
            )
        )
        resolved = _save(call, ended.changed(status="resolved", memory_id=memory.id))
    return ok(investigation=resolved, memory=memory)


@operation("POST /debug/reopen", effect="write")
def debug_reopen(call: Call, request: AboutHypothesisInput) -> Body:
    """Put a decided hypothesis back to testing or, with none named, open an ended investigation
    again. Its bug memory is then archived, since it tells a resolution that no longer stands."""
    with call.write() as transaction:
        if request.hypothesis_id:
            investigation = _open(call, request)
            hypothesis = _hypothesis(investigation, request)
            streak = max(investigation.rejections_in_a_row - (hypothesis.status == "rejected"), 0)
            investigation = investigation.changed(rejections_in_a_row=streak)
            return _decide(call, investigation, hypothesis, "testing", None)
        ended = call.records.require(Investigation, request.investigation_id)
        if memory := call.records.get(Memory, ended.memory_id or ""):
            transaction.put(memory.changed(tier="archival", updated_at=call.now))
        reopened = ended.changed(status="open", resolution=None, ended_at=None, memory_id=None)
        return ok(investigation=_save(call, reopened))


@operation("GET /debug/get", effect="read")
def debug_get(call: Call, request: InvestigationInput) -> Body:
    """Return an investigation with its hypotheses and evidence, and others of similar symptoms.
    `ruledOutBefore` says, by hypothesis under test, where much the same one was rejected."""
    investigation = call.records.require(Investigation, request.investigation_id)
    related = related_investigations(call, investigation.symptom, investigation.project)
    others = [as_precedent(each) for each in related if each.id != investigation.id]
    dead_ends = {
        each.id: rejections_among(call, [investigation, *related], each.text)
        for each in investigation.having("testing")
    }
    return ok(investigation=investigation, related=others, ruledOutBefore=dead_ends)


class ListInput(SearchableInput):
    status: InvestigationStatus | None = None


@operation("GET /debug", effect="read")
def debug_list(call: Call, request: ListInput) -> Body:
    """List investigations, last changed first, or search everything that they hold."""
    query = Query(statuses=[request.status] if request.status else None)
    return page_or_search(call, "investigations", Investigation, request, query)


verb_tool(
    "memory_debug",
    "Track the hunt for a bug: start it, add hypotheses and evidence, reject or confirm them, end "
    "it. Use it when the first fix failed. `start` returns what was already ruled out for similar "
    "symptoms, and `end` saves a bug memory.",
    {
        "start": debug_start,
        "hypothesis": debug_hypothesis,
        "evidence": debug_evidence,
        "reject": debug_reject,
        "confirm": debug_confirm,
        "end": debug_end,
        "get": debug_get,
        "list": debug_list,
    },
)


@context_section(order=45)
def _open_investigations(call: Call, request: ContextInput) -> Section:
    query = Query(project=request.project, statuses=["open"], limit=_IN_CONTEXT)
    items = []
    for each in call.records.find(Investigation, query):
        brief = f"- {one_line(each.symptom, 200)} (since {each.created_at:%Y-%m-%d}) [{each.id}]"
        findings = each.findings(longest=200)[:_FINDINGS_IN_CONTEXT]
        items.append(Item(each.id, "\n  ".join([brief, *findings]), brief))
    more = call.records.count(Investigation, query) - len(items)
    return Section("Open investigations", items, share=0.15, more=more)


def _open(call: Call, request: InvestigationInput) -> Investigation:
    investigation = call.records.require(Investigation, request.investigation_id)
    if investigation.status != "open":
        raise ConflictError(
            f"{investigation.id} was {investigation.status} already. Start a new investigation."
        )
    return investigation


def _hypothesis(investigation: Investigation, request: AboutHypothesisInput) -> Hypothesis:
    known = {each.id: each for each in investigation.hypotheses}
    choice = f"Give one of {', '.join(known)}." if known else "Add a hypothesis first."
    if request.hypothesis_id is None:
        testing = investigation.having("testing")
        if len(testing) != 1:
            raise InvalidInputError(
                f"hypothesisId is required, since {len(testing)} are being tested. {choice}"
            )
        return testing[0]
    if request.hypothesis_id.upper() not in known:
        raise NotFoundError(
            f"hypothesisId: {investigation.id} has no {request.hypothesis_id!r}. {choice}"
        )
    return known[request.hypothesis_id.upper()]


def _to_decide(investigation: Investigation, request: VerdictInput) -> Hypothesis:
    hypothesis = _hypothesis(investigation, request)
    if request.only_if_testing and hypothesis.status != "testing":
        raise ConflictError(
            f"{hypothesis.id} was {hypothesis.status} meanwhile. Read why before overruling it.",
            hypothesis=hypothesis.to_json(),
        )
    return hypothesis


def _decide(
    call: Call, investigation: Investigation, old: Hypothesis, status: str, reason: str | None
) -> Body:
    at = None if status == "testing" else call.now
    new = old.model_copy(update={"status": status, "reason": reason, "decided_at": at})
    hypotheses = [new if each.id == old.id else each for each in investigation.hypotheses]
    _save(call, investigation.changed(hypotheses=hypotheses))
    return ok(hypothesis=new)


def _save(call: Call, investigation: Investigation) -> Investigation:
    with call.write() as transaction:
        return transaction.put(investigation.changed(updated_at=call.now))
