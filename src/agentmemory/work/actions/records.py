"""The records of a work item and of a link between two."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from agentmemory.store.record import Document, Entry, Model, Record, Timestamp

_STATUS_ALIASES = {"completed": "done", "discarded": "cancelled", "in_progress": "active"}


def _canonical_status(value: object) -> object:
    name = value.strip().lower() if isinstance(value, str) else None
    return _STATUS_ALIASES.get(name, name) if name else value


ActionStatus = Annotated[
    Literal["pending", "active", "blocked", "done", "cancelled"], BeforeValidator(_canonical_status)
]
EdgeType = Literal["requires", "unlocks", "spawned_by", "gated_by", "conflicts_with"]
OPEN_STATUSES = ("active", "pending", "blocked")


class Note(Model):
    text: str
    created_at: Timestamp
    author: str | None = None


class Lease(Model):
    agent_id: str
    acquired_at: Timestamp
    expires_at: Timestamp


class Action(Record):
    kind = "action"
    namespace = "mem:actions"
    shared = True

    title: str
    description: str = ""
    # Any text, since other servers store whatever they are sent.
    status: Annotated[str, BeforeValidator(_canonical_status)] = "pending"
    priority: int | float = 5
    created_at: Timestamp
    updated_at: Timestamp
    created_by: str = "unknown"
    tags: list[str] = Field(default_factory=list)
    source_observation_ids: list[str] = Field(default_factory=list)
    source_memory_ids: list[str] = Field(default_factory=list)
    project: str | None = None
    parent_id: str | None = None
    session_id: str | None = None
    assigned_to: str | None = None
    result: str | None = None
    closed_at: Timestamp | None = None
    notes: list[Note] | None = None
    lease: Lease | None = None
    metadata: dict[str, Any] | None = None
    crystallized_into: str | None = None
    # The sketch that it is a part of, until that is promoted.
    sketch_id: str | None = None

    @property
    def is_open(self) -> bool:
        return self.status in OPEN_STATUSES

    def holder(self, now: datetime) -> str | None:
        """The agent whose lease is still running."""
        return self.lease.agent_id if self.lease and self.lease.expires_at > now else None

    def entry(self) -> Entry:
        links = {"parent": self.parent_id, "assignee": self.assigned_to}
        return Entry(
            time=self.updated_at,
            project=self.project,
            status=self.status,
            rank=self.priority,
            tags=[f"{name}:{value}" for name, value in links.items() if value],
        )

    def document(self) -> Document:
        notes = (note.text for note in self.notes or ())
        parts = (self.title, self.description, *notes, self.result)
        return Document(title=self.title, text="\n".join(filter(None, parts)), concepts=self.tags)


class ActionEdge(Record):
    kind = "action_edge"
    namespace = "mem:action-edges"
    shared = True

    type: str
    source_action_id: str
    target_action_id: str
    created_at: Timestamp
    metadata: dict[str, Any] | None = None

    def entry(self) -> Entry:
        return Entry(
            time=self.created_at,
            type=self.type,
            sources=[self.source_action_id, self.target_action_id],
        )


class Gate(Record):
    """Something outside that actions wait for, such as an approval. `gated_by` edges lead to it."""

    kind = "gate"
    namespace = "mem:gates"
    shared = True

    title: str
    description: str = ""
    # Someone resolves a checkpoint. A sentinel may also pass on the condition in its `config`.
    form: Literal["checkpoint", "sentinel"] = "checkpoint"
    type: str = "external"
    status: Literal["pending", "passed", "failed", "expired", "cancelled"] = "pending"
    config: dict[str, Any] | None = None
    result: Any = None
    project: str | None = None
    created_at: Timestamp
    updated_at: Timestamp
    resolved_at: Timestamp | None = None
    resolved_by: str | None = None
    expires_at: Timestamp | None = None

    @property
    def holds(self) -> bool:
        """An approval that never came is no approval, while a watch that ran out is just over."""
        if self.status == "expired":
            return self.form == "checkpoint"
        return self.status in ("pending", "failed")

    def entry(self) -> Entry:
        return Entry(time=self.created_at, project=self.project, type=self.form, status=self.status)
