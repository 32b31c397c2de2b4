"""A slot is a labelled, size-limited note. This finds the one that a label means."""

from typing import Literal, Self

from agentmemory.core.workspace import Call
from agentmemory.store.query import Query
from agentmemory.store.record import Entry, Record, Timestamp, short_hash

SlotScope = Literal["project", "global"]

# label: scope, size limit, pinned, description. They exist, empty, until first written.
DEFAULT_SLOTS: dict[str, tuple[SlotScope, int, bool, str]] = {
    "persona": ("global", 1000, True, "The role and tone the agent should take."),
    "user_preferences": ("global", 2000, True, "How the user likes work to be done."),
    "tool_guidelines": ("global", 1500, True, "Which tools to prefer or avoid."),
    "project_context": ("project", 3000, True, "How this project is built and laid out."),
    "guidance": ("project", 1500, True, "Advice for the next session."),
    "pending_items": ("project", 2000, True, "Work that was left unfinished."),
    "session_patterns": ("project", 1500, False, "What recent sessions kept doing."),
    "self_notes": ("project", 1500, False, "The agent's scratch notes."),
}


class Slot(Record):
    kind = "slot"
    namespace = "mem:slots"
    shared = True

    label: str
    content: str = ""
    size_limit: int = 2000
    description: str = ""
    pinned: bool = True
    read_only: bool = False
    scope: SlotScope = "project"
    # A project slot with no project comes from a client that names none; every project sees it.
    project: str | None = None
    version: int = 0
    # Lines that reflection added, each with the observation it came from.
    reflected: dict[str, str] | None = None
    # Every observation ever reflected, since an earlier version may still hold its line.
    source_ids: list[str] | None = None
    created_at: Timestamp
    updated_at: Timestamp

    def address(self) -> tuple[str, str]:
        place = "global" if self.scope == "global" else self.project
        return f"{self.namespace}:{place}" if place else self.namespace, self.id

    def entry(self) -> Entry:
        sources = self.source_ids or ()
        return Entry(time=self.created_at, project=self.project, type=self.scope, sources=sources)

    def without_sources(self, forgotten: frozenset[str]) -> Self:
        origins = self.reflected or {}
        lines = [line for line in self.content.splitlines() if origins.get(line) not in forgotten]
        reflected = {line: source for line, source in origins.items() if source not in forgotten}
        return self.changed(
            content="\n".join(lines),
            reflected=reflected,
            source_ids=[each for each in self.source_ids or () if each not in forgotten],
            version=self.version + 1,
        )

    def moved_to(self, project: str) -> Self:
        return self.placed(project, self.agent_id)

    def placed(self, project: str | None, owner: str | None) -> Self:
        """This slot as a project's and an agent's own."""
        project = None if self.scope == "global" else project
        new_id = slot_id(self.label, self.scope, project, owner)
        return self.changed(id=new_id, project=project, agent_id=owner)


def slot_id(label: str, scope: SlotScope, project: str | None, owner: str | None) -> str:
    return f"slot_{label}_{short_hash(scope, None if scope == 'global' else project, owner)[:10]}"


def blank_slot(call: Call, label: str, scope: SlotScope | None, project: str | None) -> Slot:
    usual_scope, limit, pinned, description = DEFAULT_SLOTS.get(label, ("project", 2000, True, ""))
    slot = Slot(
        id="",
        label=label,
        scope=scope or usual_scope,
        size_limit=limit,
        pinned=pinned,
        description=description,
        created_at=call.now,
        updated_at=call.now,
    )
    return slot.placed(project, call.private_owner)


def visible_slots(call: Call, project: str | None) -> dict[str, Slot]:
    """Return slots by label. A project's shadows a shared one, which shadows a global one."""
    slots = {label: blank_slot(call, label, None, project) for label in DEFAULT_SLOTS}
    stored = call.records.find(Slot, Query(project=project or ""))
    stored.sort(key=lambda slot: (slot.scope == "project", bool(slot.project), bool(slot.agent_id)))
    return dict(sorted((slots | {slot.label: slot for slot in stored}).items()))
