"""Recording and listing decisions, and putting them in context."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import AliasChoices, BeforeValidator, Field

from agentmemory.common.errors import ConflictError
from agentmemory.common.text import one_line
from agentmemory.core.budget import Item, Section
from agentmemory.core.editing import EditInput
from agentmemory.core.extension_points import after_forget, context_section
from agentmemory.core.inputs import MAX_BATCH, ContextInput, Name, ProjectInput, StringList, Text
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Record, new_id
from agentmemory.work.decisions.records import Alternative, Decision
from agentmemory.work.listing import SearchableInput, page_or_search

_IN_CONTEXT = 10


class RecordInput(ProjectInput):
    title: Name = Field(
        validation_alias=AliasChoices("title", "decision"), description="What was decided."
    )
    rationale: Text = Field(description="Why.")
    alternatives: Annotated[
        list[Alternative], BeforeValidator(lambda one: [one] if isinstance(one, str) else one)
    ] = Field([], max_length=MAX_BATCH, description="What else was considered.")
    files: StringList = Field([], description="Paths it concerns.")
    supersedes: Name | None = Field(None, description="The id of a decision that this reverses.")


@operation("POST /decisions", effect="write", status=201)
def decision_record(call: Call, request: RecordInput) -> Body:
    """Record a decision with its rationale and the alternatives. One that it supersedes leaves
    search and context, and stays in the list's history."""
    decision = Decision(
        id=new_id("dec", call.now),
        agent_id=call.private_owner,
        created_at=call.now,
        updated_at=call.now,
        **request.model_dump(exclude={"agent_id"}),
    )
    with call.write() as transaction:
        if request.supersedes:
            old = call.records.require(Decision, request.supersedes)
            if old.superseded_by:
                raise ConflictError(
                    f"{old.id} was already replaced by {old.superseded_by}. Supersede that one."
                )
            transaction.put(old.changed(superseded_by=decision.id, updated_at=call.now))
            decision = decision.changed(project=request.project or old.project)
        return ok(decision=transaction.put(decision))


class UpdateInput(EditInput):
    id: Name = Field(description="The decision's id.")
    title: Name | None = None
    rationale: Text | None = None
    alternatives: list[Alternative] | None = Field(None, max_length=MAX_BATCH)


@operation("POST /decisions/update", effect="write")
def decision_update(call: Call, request: UpdateInput) -> Body:
    """Correct how a decision is worded. To decide otherwise, record one that supersedes it."""
    given = {name: getattr(request, name) for name in ("title", "rationale", "alternatives")}
    with call.write() as transaction:
        old = call.records.require(Decision, request.id)
        request.refuse_if_changed("The decision", old.updated_at)
        fields = {name: value for name, value in given.items() if value is not None}
        return ok(decision=transaction.put(old.changed(**fields, updated_at=call.now)))


class ListInput(SearchableInput):
    include_superseded: bool = Field(False, description="Add decisions that were reversed.")


@operation("GET /decisions", effect="read")
def decision_list(call: Call, request: ListInput) -> Body:
    """List decisions, newest first, or search them."""
    query = Query(states=ALL_STATES) if request.include_superseded else Query()
    return page_or_search(call, "decisions", Decision, request, query)


@after_forget
def _mend_reversals(call: Call, forgotten: Sequence[Record]) -> None:
    """Join the decisions on either side of a forgotten one. With none after, the earlier holds."""
    erased = {each.id: each for each in forgotten if isinstance(each, Decision)}

    def nearest(decision: Decision, link: str) -> Decision | None:
        passed = {decision.id}
        while (other := getattr(decision, link)) and other not in passed:
            passed.add(other)
            if stored := call.records.get(Decision, other):
                return stored
            hidden = call.workspace.store.hidden.get(Decision, other)
            decision = erased.get(other) or hidden or decision
        return None

    with call.write() as transaction:
        for decision in erased.values():
            earlier, later = nearest(decision, "supersedes"), nearest(decision, "superseded_by")
            # A link that leads to a stored decision was mended by an earlier slice.
            if earlier and not call.records.get(Decision, earlier.superseded_by or ""):
                transaction.put(earlier.changed(superseded_by=later and later.id))
            if later and not call.records.get(Decision, later.supersedes or ""):
                transaction.put(later.changed(supersedes=earlier and earlier.id), minor=True)


@context_section(order=36)
def _decisions(call: Call, request: ContextInput) -> Section:
    query = Query(project=request.project, limit=_IN_CONTEXT)
    items = []
    for each in call.records.find(Decision, query):
        source = f"({each.created_at:%Y-%m-%d}{call.byline(each)}) [{each.id}]"
        brief = f"- {one_line(each.title, 200)} {source}"
        text = "\n  ".join([brief, *(one_line(line, 240) for line in each.reasons())])
        items.append(Item(each.id, text, brief, gist=each.title))
    more = call.records.count(Decision, query) - len(items)
    return Section("Decisions", items, share=0.15, more=more)
