"""The record of what agents were told, why, and at what cost."""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, Self

from pydantic import Field

from agentmemory.common.clock import to_iso
from agentmemory.core.extension_points import after_forget, remove_copies
from agentmemory.core.inputs import Name
from agentmemory.core.jobs import job
from agentmemory.core.operations import Body, operation
from agentmemory.core.paging import PageInput, page
from agentmemory.core.scrubbing import request_scrub
from agentmemory.core.workspace import Call
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Entry, Record, State, Timestamp
from agentmemory.store.slices import slices

Moment = Literal[
    "session_start", "compaction", "subagent_start", "prompt", "failure", "file", "rule"
]
CONTEXT_MOMENTS = ("session_start", "compaction")

_KEPT_FOR = timedelta(days=30)
_BATCH = 200
_CLEARED_AT_ONCE = 100
_LAST_ASKED = "older_quotes"


class Injection(Record):
    kind = "injection"
    namespace = "mem:injections"

    session_id: str
    project: str
    created_at: Timestamp
    moment: Moment
    reason: str
    source: str | None = None
    # None once something that it may quote has been forgotten.
    text: str | None = None
    tokens: int = 0
    record_ids: list[str] = Field(default_factory=list)
    # The prompt, failure or read that it answered.
    observation_id: str | None = None
    # The subagent that was told, which shares nothing that its parent knows.
    subagent: str | None = None
    # Hashes of the files that were read or the calls that were stopped, so that each counts once.
    subjects: list[str] | None = None
    # The files that it named as likely to change.
    files: list[str] | None = None
    # Whether the agent then did what it suggested. None while that is not known.
    followed: bool | None = None
    # Context that could not be given at its moment, and waits for the session's next prompt.
    owed: bool | None = None

    def entry(self) -> Entry:
        verdict = {None: [], True: ["followed:yes"], False: ["followed:no"]}[self.followed]
        return Entry(
            time=self.created_at,
            project=self.project,
            session_id=self.session_id,
            type=self.moment,
            status="quoting" if self.text else None,
            state=State.ARCHIVED if self.owed else State.CURRENT,
            tags=[f"tokens:{self.tokens}", *verdict],
            sources=self.record_ids,
        )

    def without_sources(self, forgotten: frozenset[str]) -> Self:
        return self.changed(
            text=None, files=None, record_ids=[i for i in self.record_ids if i not in forgotten]
        )


class InjectionsInput(PageInput):
    session_id: Name | None = Field(None, description="Only what this session was told.")
    moment: Moment | None = Field(None, description="Only what was injected at this moment.")


@operation("GET /injections", effect="read", filters_by_agent=True)
def list_injections(call: Call, request: InjectionsInput) -> Body:
    """List what the hook told agents in the last 30 days, newest first, with reason and cost."""
    moments = [request.moment] if request.moment else None
    query = Query(session_id=request.session_id, types=moments)
    return page(call, "injections", Injection, request, query)


@job(every=timedelta(hours=6))
def drop_old_injections(call: Call, _key: str) -> None:
    old = Query(before=call.now - _KEPT_FOR, states=ALL_STATES, limit=_BATCH)
    while injections := call.records.find(Injection, old):
        with call.write(durable=False) as transaction:
            for injection in injections:
                transaction.delete(injection, tombstone=False)


@after_forget
def _drop_quotes(call: Call, forgotten: Sequence[Record]) -> None:
    """A summary or a slot may have quoted a forgotten observation without naming it, and an
    insight may have quoted a memory or a lesson that it no longer cites."""
    observed = {each.entry().project for each in forgotten if each.kind == "observation"}
    noted = {each.entry().project for each in forgotten if each.kind in ("memory", "lesson")}
    with call.write() as transaction:
        for project in observed | noted:
            key = json.dumps([project, to_iso(call.now), project in observed])
            quoting = _quoting(call, key)
            _clear(call, quoting[:_CLEARED_AT_ONCE], project in observed)
            if quoting[_CLEARED_AT_ONCE:]:
                transaction.enqueue(drop_older_quotes.__name__, key)
                call.workspace.store.set_meta(_LAST_ASKED, key)


@job(attempts=100)
def drop_older_quotes(call: Call, key: str) -> None:
    """The rest of a busy project's log, which would hold up capture for too long."""
    for part in slices(_quoting(call, key)):
        _clear(call, part, json.loads(key)[2])
    with call.write():
        if call.workspace.store.meta(_LAST_ASKED) == key:
            call.workspace.store.set_meta(_LAST_ASKED, "")
        request_scrub(call)


@remove_copies
def _no_quotes_wait(call: Call) -> bool:
    return not call.workspace.store.meta(_LAST_ASKED)


def _quoting(call: Call, key: str) -> list[int]:
    project, until, _ = json.loads(key)
    before = datetime.fromisoformat(until) + timedelta(milliseconds=1)
    return call.records.seqs(Injection, Query(project=project, statuses=["quoting"], before=before))


def _clear(call: Call, seqs: Sequence[int], whatever_it_quotes: bool) -> None:
    with call.write() as transaction:
        for injection in call.records.find(Injection, Query(seqs=seqs)):
            if whatever_it_quotes or any(i.startswith("ins_") for i in injection.record_ids):
                transaction.put(injection.changed(text=None, files=None), minor=True)
