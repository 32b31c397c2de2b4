"""Node's snapshots, which are git commits there and names for moments here."""

from pydantic import Field

from agentmemory.capture.records import Observation, Session
from agentmemory.common.clock import to_iso
from agentmemory.common.errors import ConflictError, NotFoundError
from agentmemory.core.inputs import Input, Name
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.entities.records import StoredEntity
from agentmemory.knowledge.history.api import DiffInput, RestoreInput, diff, version_restore
from agentmemory.knowledge.history.records import Snapshot
from agentmemory.knowledge.memories.records import Memory
from agentmemory.store.query import SEARCHABLE, Query
from agentmemory.store.record import Record, new_id, short_hash

_COUNTED: dict[str, type[Record]] = {
    "sessions": Session,
    "observations": Observation,
    "memories": Memory,
    "graphNodes": StoredEntity,
}
_RESTORED = ("memory", "lesson", "slot")


class CreateInput(Input):
    message: Name | None = Field(None, description="What this moment is.")


@operation(
    "POST /snapshot/create",
    effect="write",
    status=201,
    tools=["memory_snapshot_create"],
    tool_list="all",
)
def snapshot_commit(call: Call, request: CreateInput) -> Body:
    """Mark this moment; its `commitHash` is its name for memory_diff and memory_restore. Use it
    before changing many memories. It is no backup: what is forgotten later stays forgotten."""
    snapshot_id = new_id("snap", call.now)
    # It begins with letters, so that it cannot be taken for a time.
    name = f"cafe{short_hash(snapshot_id)}"
    snapshot = Snapshot.model_validate(
        {
            "id": snapshot_id,
            "agentId": call.private_owner,
            "name": name,
            "commitHash": name,
            "message": request.message or f"Snapshot {to_iso(call.now)}",
            "createdAt": call.now,
        }
    )
    with call.write() as transaction:
        stored = transaction.put(snapshot)
    held = Query(states=SEARCHABLE)
    stats = {label: call.records.count(kind, held) for label, kind in _COUNTED.items()}
    return ok(snapshot={**stored.to_json(), "stats": stats})


class RestoreAllInput(Input):
    commit_hash: Name = Field(description="A snapshot's `commitHash`, or its name.")


@operation("POST /snapshot/restore", effect="write")
def snapshot_restore(call: Call, request: RestoreAllInput) -> Body:
    """Bring every memory, lesson and slot that has changed back to what it was at a snapshot. Newer
    records stay, and so does each replaced version, in history."""
    name = request.commit_hash
    if not call.records.first(Snapshot, Query(types=[name])):
        raise NotFoundError(
            f"commitHash: no snapshot is named {name!r}. GET /snapshots lists them."
        )
    since = DiffInput(since=name).model_copy(update={"limit": None})
    restored, skipped = [], []
    for change in diff(call, since)["changes"]:
        if change["change"] == "added" or change["kind"] not in _RESTORED:
            continue
        try:
            wanted = RestoreInput(id=change["id"], as_of=name)
            restored.append(version_restore(call, wanted)["record"].id)
        except (ConflictError, NotFoundError) as error:
            skipped.append({"id": change["id"], "reason": str(error)})
    return ok(commitHash=name, restored=restored, skipped=skipped)
