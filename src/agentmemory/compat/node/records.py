"""The records that only Node's routes use. They keep its shape, so an export goes either way."""

from datetime import datetime, timedelta
from typing import Annotated, Any

from pydantic import Field

from agentmemory.store.record import Entry, Model, Record, Timestamp, short_hash

BROADCAST = "signal-to-all"

Milliseconds = Annotated[int, Field(ge=1, le=10**13, description="Milliseconds from now.")]


def later(now: datetime, milliseconds: int | None) -> datetime | None:
    return now + timedelta(milliseconds=milliseconds) if milliseconds else None


def party_tag(agent: str) -> str:
    return f"signal-party:{agent}"


def facet_tag(dimension: str, value: str) -> str:
    return f"facet:{short_hash(f'{dimension}:{value}')}"


class Signal(Record):
    """A message between agents. Its recipient owns it, and nobody owns one that is for all."""

    kind = "signal"
    namespace = "mem:signals"
    shared = True

    sender: str = Field(alias="from")
    to: str | None = None
    thread_id: str | None = None
    reply_to: str | None = None
    type: str = "info"
    content: str
    metadata: dict[str, Any] | None = None
    project: str | None = None
    created_at: Timestamp
    read_at: Timestamp | None = None
    expires_at: Timestamp | None = None

    def entry(self) -> Entry:
        return Entry(
            time=self.created_at,
            project=self.project,
            type=self.type,
            expires_at=self.expires_at,
            tags=[party_tag(self.sender), party_tag(self.to) if self.to else BROADCAST],
        )


class Step(Model):
    order: int
    title: str
    description: str = ""
    action_template: dict[str, Any] = Field(default_factory=dict)
    depends_on: list[int] = Field(default_factory=list)


class Routine(Record):
    """A template from which each run makes actions."""

    kind = "routine"
    namespace = "mem:routines"
    shared = True

    name: str
    description: str = ""
    steps: list[Step]
    frozen: bool = True
    tags: list[str] = Field(default_factory=list)
    source_procedural_ids: list[str] = Field(default_factory=list)
    project: str | None = None
    created_at: Timestamp
    updated_at: Timestamp

    def entry(self) -> Entry:
        return Entry(time=self.created_at, project=self.project)


class RoutineRun(Record):
    """Which actions one run made. How far it has got is read off them."""

    kind = "routine_run"
    namespace = "mem:routine-runs"
    shared = True

    routine_id: str
    action_ids: list[str]
    # The `order` of each action's step.
    step_orders: list[int] = Field(default_factory=list)
    initiated_by: str = "unknown"
    project: str | None = None
    started_at: Timestamp

    def entry(self) -> Entry:
        return Entry(time=self.started_at, project=self.project, sources=[self.routine_id])


class Sketch(Record):
    """A group of actions that is either kept or thrown away as one."""

    kind = "sketch"
    namespace = "mem:sketches"
    shared = True

    title: str
    description: str = ""
    status: str = "active"
    action_ids: list[str] = Field(default_factory=list)
    project: str | None = None
    created_at: Timestamp
    expires_at: Timestamp
    promoted_at: Timestamp | None = None
    discarded_at: Timestamp | None = None

    def entry(self) -> Entry:
        return Entry(time=self.created_at, project=self.project, status=self.status)


class Facet(Record):
    """A `dimension:value` label on an action, a memory or an observation."""

    kind = "facet"
    namespace = "mem:facets"
    shared = True

    target_id: str
    target_type: str
    dimension: str
    value: str
    project: str | None = None
    created_at: Timestamp

    def entry(self) -> Entry:
        return Entry(
            time=self.created_at,
            project=self.project,
            type=self.target_type,
            tags=[facet_tag(self.dimension, self.value)],
            sources=[self.target_id],
        )


class SharedItem(Record):
    """A copy of a record, which every agent may read. It goes when the record is forgotten."""

    kind = "shared_item"
    namespace = "mem:team-shares"
    shared = True

    team_id: str
    item_id: str
    type: str
    content: dict[str, Any]
    shared_by: str
    shared_at: Timestamp
    project: str | None = None

    def entry(self) -> Entry:
        session_id = self.content.get("sessionId")
        return Entry(
            time=self.shared_at,
            project=self.project,
            # Retention may take the original, and forgetting its session must still reach this.
            session_id=session_id if isinstance(session_id, str) else None,
            type=self.team_id,
            sources=[self.item_id],
        )
