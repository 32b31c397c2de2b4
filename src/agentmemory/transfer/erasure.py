"""Forgetting by id, session, project or date range."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

from pydantic import AliasChoices, Field, model_validator

from agentmemory.capture.records import Observation
from agentmemory.common.errors import InvalidInputError
from agentmemory.core.forgetting import erase, is_scrubbed, plan_erasure, scrub_if_quick
from agentmemory.core.inputs import Input, LenientList, Name, ProjectInput, spellings
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory
from agentmemory.knowledge.slots.records import Slot
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Record, Timestamp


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
    if request.dry_run:
        named = _select(call, request)
        erasure = plan_erasure(call, named, [each.id for each in _outliving(call, request, named)])
    else:
        # Chosen under the write lock, so that an event arriving meanwhile is not left behind.
        with call.write() as transaction:
            named = _select(call, request)
            for memory in _outliving(call, request, named):
                transaction.put(memory)
            erasure = erase(call, named)
        scrub_if_quick(call)
    found = {record.id for record in named}
    return ok(
        dryRun=request.dry_run,
        deleted=0 if request.dry_run else len(named),
        matched=_by_kind(erasure.named),
        derived=_by_kind(erasure.derived),
        trimmed=_by_kind(erasure.trimmed),
        notFound=[record_id for record_id in request.named_ids() if record_id not in found],
        bytesCleared=is_scrubbed(call.workspace.store),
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
    memories = call.records.find(Memory, Query(ids=request.memory_ids, states=ALL_STATES))
    return ok(deleted=len(erase(call, memories).named), total=len(request.memory_ids))


def _select(call: Call, request: ForgetInput) -> list[Record]:
    ids = request.named_ids()
    query = Query(
        ids=ids or None,
        session_id=None if ids else request.session_id,
        project=request.project,
        # Forgetting a project must not take the global records that it can merely see.
        include_global=bool(ids),
        after=request.after,
        before=request.before,
        states=ALL_STATES,
    )
    records = list(call.records.stream(Record, query))
    if ids:
        if request.session_id:
            places = (None, request.session_id)
            records = [record for record in records if record.entry().session_id in places]
        for session_id in [record.id for record in records if record.kind == "session"]:
            records += call.records.stream(Record, Query(session_id=session_id, states=ALL_STATES))
    elif request.after or request.before:
        records = _without_surviving_sessions(call, records)
        if end := request.before:  # A slot that was edited later holds later text too.
            records = [
                each for each in records if not isinstance(each, Slot) or each.updated_at < end
            ]
    return list({(record.kind, record.id): record for record in records}.values())


def _without_surviving_sessions(call: Call, records: list[Record]) -> list[Record]:
    """A session that began inside a date range stays if it has observations outside it."""
    going = Counter(each.session_id for each in records if isinstance(each, Observation))

    def survives(session: Record) -> bool:
        everything = Query(session_id=session.id, states=ALL_STATES)
        return call.records.count(Observation, everything) > going[session.id]

    return [each for each in records if each.kind != "session" or not survives(each)]


def _outliving(call: Call, request: ForgetInput, going: list[Record]) -> list[Memory]:
    """Memories from before a date range that were replaced inside it, as they will stand."""
    if request.named_ids() or not request.after:
        return []
    gone = {each.id: each for each in going if isinstance(each, Memory)}
    replaced = [
        old for memory in gone.values() for old in memory.supersedes or () if old not in gone
    ]
    outliving = []
    for old in call.records.find(Memory, Query(ids=replaced, states=ALL_STATES)):
        heir, passed = old.superseded_by, set()
        while heir in gone and heir not in passed:
            passed.add(heir)
            heir = gone[heir].superseded_by
        evolved = old.evolved if heir else None
        outliving.append(old.changed(superseded_by=heir, is_latest=heir is None, evolved=evolved))
    return outliving


def _is_empty(value: object) -> bool:
    if isinstance(value, list):
        return all(map(_is_empty, value))
    return value is None or (isinstance(value, str) and not value.strip(", \t\r\n"))


def _by_kind(records: Iterable[Record]) -> dict[str, int]:
    return dict(Counter(record.kind for record in records))
