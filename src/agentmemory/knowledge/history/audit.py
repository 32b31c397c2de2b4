"""Reading the audit log and a record's earlier versions."""

from pydantic import Field

from agentmemory.common.clock import to_iso
from agentmemory.core.inputs import Input, Limit, Name, Offset
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.record import Record

_LISTED_TARGETS = 100
# The default tenant's database keeps every tenant's tokens.
_OF_THE_WHOLE_SERVER = ("token_create", "token_revoke")


class AuditInput(Input):
    operation: Name | None = Field(None, description="Only this operation, such as `forget`.")
    author: Name | None = Field(None, description="Only writes made with this person's tokens.")
    limit: Limit = 50
    offset: Offset = 0


@operation(
    "GET /audit", effect="read", tools=["memory_audit"], tool_list="all", filters_by_agent=True
)
def audit(call: Call, request: AuditInput) -> Body:
    """List writes, newest first: when, by whom, and to which records. Use it to find out
    who changed or deleted something."""
    page = call.workspace.store.audit.page(
        operation=request.operation,
        agent_id=call.agent_id if call.records.agent_ids else None,
        limit=request.limit + 1,
        offset=request.offset,
        without=() if call.admin else _OF_THE_WHOLE_SERVER,
        author=request.author,
    )
    entries = [
        {
            "id": f"aud_{entry.number}",
            "timestamp": to_iso(entry.time),
            "agentId": entry.agent_id,
            **({"author": entry.author} if entry.author else {}),
            "operation": entry.operation,
            "functionId": f"mem::{entry.operation}",
            "targetIds": entry.target_ids[:_LISTED_TARGETS],
            "details": {"targets": len(entry.target_ids)},
        }
        for entry in page[: request.limit]
    ]
    return ok(entries=entries, hasMore=len(page) > request.limit)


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
