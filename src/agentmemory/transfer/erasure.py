"""Forgetting by id, session, project or date range."""

from collections import Counter
from dataclasses import replace
from datetime import timedelta
from typing import Any, Self

from pydantic import AliasChoices, Field, model_validator

from agentmemory.common.errors import InvalidInputError
from agentmemory.core import forgetting
from agentmemory.core.inputs import Input, LenientList, Name, ProjectInput, spellings
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.scrubbing import clearing_report, request_scrub, scrub_if_quick
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory
from agentmemory.knowledge.memories.succession import hand_over
from agentmemory.knowledge.slots.periods import keep_only, outside_period
from agentmemory.knowledge.slots.records import Slot
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Timestamp
from agentmemory.transfer import erasure_scope
from agentmemory.transfer.erasure_scope import Scope

# Up to this many records are erased in the one transaction that hides them.
_FEW = 50
# The request goes first, with what is urgent. After a kill the job starts this much later.
_HEAD_START = timedelta(seconds=10)


class ForgetNamedInput(Input):
    memory_id: Name | None = Field(None, description="One memory to forget.")
    ids: LenientList | None = Field(
        None,
        validation_alias=AliasChoices("ids", "id", "memoryIds", "memory_ids"),
        description="Records of any kind to forget.",
    )
    session_id: Name | None = Field(None, description="A session, with all it captured.")
    observation_ids: LenientList | None = Field(
        None, description="Only these observations, not their whole session."
    )
    dry_run: bool = Field(False, description="Report what would go, and change nothing.")

    def named_ids(self) -> list[str]:
        named = [self.memory_id, *(self.ids or []), *(self.observation_ids or [])]
        return list(dict.fromkeys(filter(None, named)))

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_fields(cls, data: Any) -> Any:
        """Elsewhere they are ignored. Here a misspelt filter or `dryRun` would erase too much."""
        known = {"tenant_id", "reason", "project", *spellings(cls)}
        for key in data if isinstance(data, dict) else ():
            if key not in known:
                raise ValueError(f"{key}: forget has no such field; correct or remove it")
        return data


class ForgetInput(ForgetNamedInput, ProjectInput):
    project: Name | None = Field(None, description="All of a project, or of it within the dates.")
    after: Timestamp | None = Field(None, description="Only records from this time on.")
    before: Timestamp | None = Field(None, description="Only records from before this time.")

    @model_validator(mode="wrap")
    @classmethod
    def _name_something(cls, data: Any, validate: Any) -> Self:
        request: Self = validate(data)
        if request.named_ids():
            return request
        if not (request.session_id or request.project or request.after or request.before):
            raise ValueError(
                "say what to forget: memoryId, ids, sessionId, project, after or before"
            )
        # Clients of the Node server send blank ids beside a session, and mean all of it.
        blank = [key for key, value in data.items() if _is_empty(value)]
        if blank and not request.session_id:
            raise ValueError(f"{blank[0]} is empty; fill it in or remove it")
        return request


@operation("POST /forget", effect="delete", filters_by_agent=True)
def forget(call: Call, request: ForgetInput) -> Body:
    """Erase records for good by id, session, project or date range, with their history and all
    that was derived from them."""
    store = call.workspace.store
    seen_until = store.records.last_seq()
    scope = _scope(call, request)
    reach = forgetting.survey(call, sorted(scope.seqs), scope.outliving)
    if not request.dry_run:
        _erase(call, request, scope, reach, seen_until)
    earlier = Counter({Memory.kind: scope.earlier})
    matched = reach.named - earlier
    return ok(
        dryRun=request.dry_run,
        deleted=0 if request.dry_run else matched.total(),
        matched=matched,
        derived=reach.derived + earlier,
        trimmed=reach.trimmed | +Counter({Slot.kind: len(scope.edited_slots)}),
        notFound=scope.not_found,
        **clearing_report(store),
        **({"copies": [each.name for each in copies]} if (copies := store.copies()) else {}),
    )


# A model gets no way to name a whole project: hosts fill in `project` on their own.
@operation(effect="delete", tools=["memory_forget"], tool_list="core", filters_by_agent=True)
def forget_named(call: Call, request: ForgetNamedInput) -> Body:
    """Erase a memory, a session or some observations for good. Use it when the user asks to
    forget something; to correct a memory, use memory_evolve."""
    if not (request.named_ids() or request.session_id):
        raise InvalidInputError("Say what to forget: memoryId, ids, sessionId or observationIds.")
    return forget(replace(call, operation="forget"), ForgetInput(**request.model_dump()))


class DeleteMemoriesInput(Input):
    memory_ids: LenientList = Field(description="The memories to delete.")


@operation("DELETE /governance/memories", effect="delete", tools=["memory_governance_delete"])
def delete(call: Call, request: DeleteMemoriesInput) -> Body:
    """Delete saved memories by id, for good. Use it after a search, once the user has confirmed
    which ones should go."""
    memories = call.records.keys(Memory, Query(ids=request.memory_ids, states=ALL_STATES))
    if memories:
        forget(call, ForgetInput(ids=[key.id for key in memories]))
    return ok(deleted=len(memories), total=len(request.memory_ids))


def _scope(call: Call, request: ForgetInput) -> Scope:
    query = Query(
        project=request.project,
        after=request.after,
        before=request.before,
        states=ALL_STATES,
        order="stored",
    )
    if ids := request.named_ids():
        return erasure_scope.by_ids(call, replace(query, ids=ids), request.session_id)
    # Forgetting a project must not take the global records that it can merely see.
    query = replace(query, session_id=request.session_id, include_global=False)
    return erasure_scope.by_filters(call, query)


def _erase(
    call: Call, request: ForgetInput, scope: Scope, reach: forgetting.Survey, seen_until: int
) -> None:
    """One short transaction hides everything, and queues a job that would finish after a kill."""
    records, finish = call.workspace.store.records, forgetting.finish_forgetting.__name__
    few = len(scope.seqs) + len(reach.trimmed_seqs) <= _FEW
    first = list(scope.seqs) if few else erasure_scope.of_continuing_sessions(call, scope)
    with call.write() as transaction:
        # An event that arrived meanwhile must not be left behind.
        late = erasure_scope.catch_up(call, scope, range(seen_until + 1, records.last_seq() + 1))
        reach.named += forgetting.survey(call, late).named
        transaction.hide(scope.seqs)
        for memory in records.find(Memory, Query(ids=scope.outliving, states=ALL_STATES)):
            hand_over(call, memory, {})
        for slot in records.find(Slot, Query(ids=scope.edited_slots)):
            if forms := outside_period(call, slot, request.after, request.before):
                keep_only(call, slot, forms)
        forgetting.erase_hidden_together(call, [*first, *late])
        if scope.seqs or scope.edited_slots:
            request_scrub(call)
        if not few:
            transaction.enqueue(finish, run_at=call.now + _HEAD_START)
    if not few:
        forgetting.trim_of_hidden(call, reach.trimmed_seqs)
        everything = len(scope.seqs) <= forgetting.ERASED_IN_ONE_GO
        forgetting.erase_hidden(call, sorted(scope.seqs) if everything else reach.urgent)
        with call.write(durable=False) as transaction:
            transaction.enqueue(finish)
    scrub_if_quick(call)


def _is_empty(value: object) -> bool:
    if isinstance(value, list):
        return all(map(_is_empty, value))
    return value is None or (isinstance(value, str) and not value.strip(", \t\r\n"))
