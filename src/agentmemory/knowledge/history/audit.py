"""Reading the audit log and a record's earlier versions."""

from dataclasses import replace
from functools import partial

from pydantic import Field

from agentmemory.common.clock import to_iso
from agentmemory.core.inputs import Input, Limit, Name, Offset, ProjectInput
from agentmemory.core.jobs import JOBS
from agentmemory.core.operations import OPERATIONS, Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.history.deeds import deed_of
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Record
from agentmemory.store.results import AuditEntry

_LISTED_TARGETS = 100
_BATCH = 100
_LARGEST_BATCH = 1000
# One write seldom spans projects, so its first records stand for the rest.
_TARGETS_LOOKED_UP = 20
_MOST_SEARCHED = 50_000
# The default tenant's database keeps every tenant's tokens.
_OF_THE_WHOLE_SERVER = ("token_create", "token_revoke")


class AuditInput(ProjectInput):
    operation: Name | None = Field(None, description="Only this operation, such as `forget`.")
    author: Name | None = Field(None, description="Only writes made with this person's tokens.")
    matching: Name | None = Field(
        None,
        description="Only operations whose name or `deed` holds each of these words, or parts.",
    )
    limit: Limit = 50
    offset: Offset = 0

    def matches(self, name: str) -> bool:
        known_as = f"{name} {deed_of(name)}".casefold()
        return all(part in known_as for part in (self.matching or "").casefold().split())


@operation(
    "GET /audit", effect="read", tools=["memory_audit"], tool_list="all", filters_by_agent=True
)
def audit(call: Call, request: AuditInput) -> Body:
    """List writes, newest first: when, by whom, and to which records. Use it to find out
    who changed or deleted something."""
    page, is_cut = _entries(call, request)
    entries = [
        {
            "id": f"aud_{entry.number}",
            "timestamp": to_iso(entry.time),
            "agentId": entry.agent_id,
            **({"author": entry.author} if entry.author else {}),
            "operation": entry.operation,
            "deed": deed_of(entry.operation),
            "functionId": f"mem::{entry.operation}",
            "targetIds": entry.target_ids[:_LISTED_TARGETS],
            "details": {"targets": len(entry.target_ids)},
        }
        for entry in page[: request.limit]
    ]
    searched = {"searched": _MOST_SEARCHED} if is_cut else {}
    return ok(entries=entries, hasMore=len(page) > request.limit, **searched)


def _entries(call: Call, request: AuditInput) -> tuple[list[AuditEntry], bool]:
    """The page and one entry more, and whether the search gave up before the log's start."""
    unwanted = [name for name in (*OPERATIONS, *JOBS) if not request.matches(name)]
    read = partial(
        call.workspace.store.audit.page,
        operation=request.operation,
        agent_id=call.agent_id if call.records.agent_ids else None,
        author=request.author,
        without=[*unwanted, *(() if call.admin else _OF_THE_WHOLE_SERVER)],
    )
    if not (request.project or request.matching):
        return read(limit=request.limit + 1, offset=request.offset), False
    found: dict[int, AuditEntry] = {}  # By number, since a new write shifts the batches.
    start, size = 0, _BATCH
    while start < _MOST_SEARCHED:
        batch = read(limit=size, offset=start)
        matching = [entry for entry in batch if request.matches(entry.operation)]
        found |= {entry.number: entry for entry in _in_project(call, matching, request.project)}
        if len(batch) < size or len(found) > request.offset + request.limit:
            return list(found.values())[request.offset :], False
        start += size
        size = min(2 * size, _LARGEST_BATCH, _MOST_SEARCHED - start)
    return list(found.values())[request.offset :], True


def _in_project(call: Call, entries: list[AuditEntry], project: str | None) -> list[AuditEntry]:
    """The log names no project, so this goes by the records. An entry whose records are all gone
    may have been about any project, and is kept."""
    if project is None:
        return entries
    ids = list({each for entry in entries for each in entry.target_ids[:_TARGETS_LOOKED_UP]})
    stored = Query(ids=ids, states=ALL_STATES)
    existing = {key.id for key in call.records.keys(Record, stored)}
    own = {key.id for key in call.records.keys(Record, replace(stored, project=project))}
    return [
        entry
        for entry in entries
        if not own.isdisjoint(entry.target_ids) or existing.isdisjoint(entry.target_ids)
    ]


class RecordInput(Input):
    id: Name = Field(description="The id of a record of any kind.")


@operation("GET /record", effect="read", tools=["memory_history"], tool_list="all")
def record_history(call: Call, request: RecordInput) -> Body:
    """Return any record by id, with its earlier versions, oldest first. Use it to recover text
    that was overwritten."""
    record = call.records.require(Record, request.id)
    versions = [
        {"record": old.record, "replacedAt": to_iso(old.replaced_at), "replacedBy": old.replaced_by}
        for old in call.records.versions(record)
    ]
    return ok(kind=record.kind, record=record, versions=versions)
