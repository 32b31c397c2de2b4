"""Creating, changing and listing actions."""

from itertools import pairwise
from typing import Annotated, Self

from pydantic import AliasChoices, Field, model_validator

from agentmemory.common.errors import ConflictError
from agentmemory.core.editing import EditInput
from agentmemory.core.inputs import (
    MAX_BATCH,
    Input,
    Name,
    OptionalText,
    ProjectInput,
    StringList,
    Text,
)
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.paging import PageInput, page
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query
from agentmemory.store.record import Model, new_id
from agentmemory.work.actions.dependencies import (
    add_edge,
    blocker_ids,
    blockers,
    edges_of,
    settle_dependants,
)
from agentmemory.work.actions.records import OPEN_STATUSES, Action, ActionStatus, EdgeType, Note

# Wider than the usual scale: one of the servers that we stand in for has no scale at all.
Priority = Annotated[
    int, Field(ge=-(10**6), le=10**6, description="Usually 1 to 10; higher comes first.")
]
_EDITABLE = {"title", "description", "priority", "assigned_to", "result", "tags", "session_id"}
_TRACKED = ("status", "title", "description", "priority", "assignedTo", "result", "tags")


class NewEdge(Model):
    type: EdgeType
    target_action_id: Name


class CreateInput(ProjectInput):
    title: Name = Field(description="What has to be done.")
    description: OptionalText = ""
    priority: Priority = 5
    status: ActionStatus = "pending"
    tags: StringList = Field([])
    parent_id: Name | None = Field(None, description="The action that this is a part of.")
    requires: StringList = Field([], description="Ids of actions that must be done first.")
    edges: list[NewEdge] = Field([], max_length=MAX_BATCH, description="Links of any type.")
    assigned_to: Name | None = None
    created_by: Name | None = None
    session_id: Name | None = None


@operation("POST /actions", effect="write", status=201, tools=["memory_action_create"])
def action_create(call: Call, request: CreateInput) -> Body:
    """Record work that is still to do, so that a later session or another agent picks it up. Use
    it for follow-ups that will outlive this session."""
    links = [(edge.type, edge.target_action_id) for edge in request.edges]
    links += [("requires", target_id) for target_id in request.requires]
    with call.write() as transaction:
        parent = call.records.require(Action, request.parent_id) if request.parent_id else None
        action = Action(
            id=new_id("act", call.now),
            agent_id=call.private_owner,
            created_at=call.now,
            updated_at=call.now,
            closed_at=None if request.status in OPEN_STATUSES else call.now,
            created_by=request.created_by or call.agent_id or "unknown",
            project=request.project or (parent.project if parent else None),
            **request.model_dump(include=_EDITABLE | {"status", "parent_id"}),
        )
        edges = [add_edge(call, action, *link) for link in links]
        if action.is_open and blocker_ids(call, action.id):
            action = action.changed(status="blocked")
        return ok(action=transaction.put(action), edges=list({e.id: e for e in edges}.values()))


class ActionInput(Input):
    action_id: Name = Field(
        validation_alias=AliasChoices("actionId", "id"), description="The action's id."
    )


class UpdateInput(ActionInput, EditInput):
    status: ActionStatus | None = None
    note: Text | None = Field(None, description="Progress to add, for whoever continues the work.")
    result: OptionalText | None = Field(None, description="What came of it.")
    title: Name | None = None
    description: OptionalText | None = None
    priority: Priority | None = None
    assigned_to: OptionalText | None = Field(None, description="An agent, or empty for nobody.")
    tags: StringList | None = Field(None, description="Replaces the old list.")
    session_id: Name | None = None

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not self.model_fields_set - {"action_id", "agent_id", "expected_updated_at"}:
            raise ValueError("Nothing to change: give status, note, result or another field")
        return self


@operation(
    "POST /actions/update",
    "PATCH /actions/<actionId>",
    effect="write",
    tools=["memory_action_update"],
    tool_list="core",
)
def action_update(call: Call, request: UpdateInput) -> Body:
    """Change an action's status or fields, or add a progress note. Use it when you start, finish
    or drop one; finishing frees the actions that waited for it."""
    with call.write():
        old = call.records.require(Action, request.action_id)
        request.refuse_if_changed("The action", old.updated_at)
        action = old.changed(
            **request.model_dump(include=_EDITABLE, exclude_none=True, by_alias=False)
        )
        if request.status or request.assigned_to is not None:
            refuse_if_held(call, old, request.agent_id)
        if request.note:
            action = with_note(call, action, request.note)
        action, unblocked = save_action(
            call, action.changed(assigned_to=action.assigned_to or None), request.status
        )
        return ok(action=action, unblocked=unblocked)


def refuse_if_held(call: Call, action: Action, agent: str | None) -> None:
    """A caller that names no agent is taken for the user, who may overrule a lease."""
    holder = action.holder(call.now)
    if action.lease and agent and holder not in (None, agent):
        raise ConflictError(
            f"{action.id} is claimed by {holder} until {action.lease.expires_at:%H:%M} UTC. "
            "Take another action, or wait for the lease to end.",
            heldBy=holder,
            expiresAt=action.lease.to_json()["expiresAt"],
        )


def with_note(call: Call, action: Action, text: str) -> Action:
    note = Note(text=text, created_at=call.now, author=call.author or call.agent_id)
    return action.changed(notes=[*(action.notes or ()), note])


def save_action(call: Call, action: Action, status: str | None = None) -> tuple[Action, list[str]]:
    """Store an action, in a new status if given. Also return the ids of the actions this freed."""
    was_done = action.status == "done"
    if status == "pending" and blocker_ids(call, action.id):
        status = "blocked"
    if status and status != action.status:
        action = action.changed(
            status=status,
            closed_at=None if status in OPEN_STATUSES else call.now,
            lease=action.lease if status == "active" else None,
        )
    with call.write() as transaction:
        action = transaction.put(action.changed(updated_at=call.now))
        if was_done == (action.status == "done"):
            return action, []
        freed = settle_dependants(call, action.id)
        return action, [] if was_done else freed


class ListInput(PageInput):
    status: ActionStatus | None = None
    open: bool = Field(False, description="Only pending, active and blocked actions.")
    parent_id: Name | None = Field(None, description="Only the parts of this action.")


@operation("GET /actions", effect="read")
def action_list(call: Call, request: ListInput) -> Body:
    """List actions, last changed first."""
    statuses = [request.status] if request.status else OPEN_STATUSES if request.open else None
    tags = [f"parent:{request.parent_id}"] if request.parent_id else None
    return page(call, "actions", Action, request, Query(statuses=statuses, tags=tags))


@operation("GET /actions/get", effect="read", tools=["memory_action_get"], tool_list="all")
def action_get(call: Call, request: ActionInput) -> Body:
    """Return an action with its notes, links, parts, what blocks it, and who changed what when.
    Use it before you continue an action that someone else began."""
    action = call.records.require(Action, request.action_id)
    children = Query(tags=[f"parent:{action.id}"], order="oldest", limit=MAX_BATCH)
    return ok(
        action=action,
        edges=edges_of(call, [action.id]),
        children=call.records.find(Action, children),
        blockers=blockers(call, action.id),
        history=_history(call, action),
    )


def _history(call: Call, action: Action) -> list[Body]:
    versions = call.records.versions(action)
    forms = [version.record.to_json() for version in versions] + [action.to_json()]
    history = []
    for version, (before, after) in zip(versions, pairwise(forms), strict=True):
        changes = {
            name: {"from": before.get(name), "to": after.get(name)}
            for name in _TRACKED
            if before.get(name) != after.get(name)
        }
        if changes:
            history.append(
                {"at": after["updatedAt"], "by": version.replaced_by, "changes": changes}
            )
    return history
