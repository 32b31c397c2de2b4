"""Links between actions, and the blocking that follows from them."""

from collections.abc import Iterable, Sequence

from pydantic import Field

from agentmemory.common.errors import ConflictError, InvalidInputError, NotFoundError
from agentmemory.core.extension_points import after_forget
from agentmemory.core.inputs import Input, Name
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query, source_tag
from agentmemory.store.record import Record, new_id
from agentmemory.work.actions.records import Action, ActionEdge, EdgeType, Gate

_WAITING = ("requires", "gated_by")


def edges_of(
    call: Call, action_ids: Iterable[str], edge_type: str | None = None
) -> list[ActionEdge]:
    """The edges that start or end at any of these actions."""
    tags = [source_tag(action_id) for action_id in action_ids]
    types = [edge_type] if edge_type else None
    return call.records.find(ActionEdge, Query(tags=tags, types=types, order="oldest"))


def blockers(call: Call, action_id: str) -> list[Action | Gate]:
    """The actions that this one requires and that are not done, and the gates that hold it.
    A cancelled action still blocks."""
    required = call.records.find(Action, Query(ids=_required_by(call, {action_id})))
    gate_ids = [edge.target_action_id for edge in edges_of(call, [action_id], "gated_by")]
    return [
        *(action for action in required if action.status != "done"),
        *(gate for gate in call.records.find(Gate, Query(ids=gate_ids)) if gate.holds),
    ]


def blocker_ids(call: Call, action_id: str) -> list[str]:
    """Of every agent's blockers: one that an isolated caller cannot read holds all the same."""
    return [each.id for each in blockers(call.seeing_all(), action_id)]


def settle(call: Call, action: Action) -> Action:
    """Block or free an action after a change in what it requires."""
    if not action.is_open:
        return action
    blocked = bool(blocker_ids(call, action.id))
    if blocked == (action.status == "blocked"):
        return action
    with call.write() as transaction:
        status = "blocked" if blocked else "pending"
        return transaction.put(action.changed(status=status, lease=None, updated_at=call.now))


def dependants(call: Call, awaited_id: str) -> list[Action]:
    """The actions that require this action, or stand behind this gate."""
    edge_type = "gated_by" if call.records.get(Gate, awaited_id) else "requires"
    edges = edges_of(call, [awaited_id], edge_type)
    ids = [edge.source_action_id for edge in edges if edge.target_action_id == awaited_id]
    return call.records.find(Action, Query(ids=ids, order="oldest"))


def settle_dependants(call: Call, awaited_id: str) -> list[str]:
    """Settle every agent's dependants. Return the ids of the changed that the caller may read."""
    waiting = dependants(call.seeing_all(), awaited_id)
    changed = [each.id for each in waiting if settle(call, each).status != each.status]
    return [each for each in changed if call.records.get(Action, each)]


def add_edge(call: Call, source: Action, edge_type: EdgeType, target_id: str) -> ActionEdge:
    """Link an action to another, or to a gate. The same link again returns the first."""
    gate = call.records.get(Gate, target_id) if edge_type == "gated_by" else None
    target = gate or call.records.require(Action, target_id)
    if source.id == target.id:
        raise InvalidInputError("targetActionId: an action cannot be linked to itself.")
    if existing := _find_edge(call, source.id, edge_type, target.id):
        return existing
    if edge_type == "requires" and _waits_for(call, target.id, source.id):
        raise ConflictError(
            f"{target.id} already waits for {source.id}, so this link would make a cycle "
            "and neither could start. Remove the other link first."
        )
    with call.write() as transaction:
        return transaction.put(
            ActionEdge(
                id=new_id("ae", call.now),
                agent_id=source.agent_id,
                type=edge_type,
                source_action_id=source.id,
                target_action_id=target.id,
                created_at=call.now,
            )
        )


class EdgeInput(Input):
    source_action_id: Name = Field(description="The action that the link starts from.")
    target_action_id: Name = Field(description="The action that it points to.")
    type: EdgeType = Field(description="`requires` blocks the source until the target is done.")


@operation("POST /actions/edges", effect="write", status=201)
def action_link(call: Call, request: EdgeInput) -> Body:
    """Link two actions. A `requires` link that would make a cycle is refused."""
    with call.write():
        source = call.records.require(Action, request.source_action_id)
        edge = add_edge(call, source, request.type, request.target_action_id)
        if edge.type in _WAITING and blocker_ids(call, source.id):
            source = settle(call, source)
        return ok(edge=edge, action=source)


@operation("DELETE /actions/edges", effect="delete")
def action_unlink(call: Call, request: EdgeInput) -> Body:
    """Remove a link between two actions. An action that waited only for that one is freed."""
    with call.write() as transaction:
        source = call.records.require(Action, request.source_action_id)
        edge = _find_edge(call, source.id, request.type, request.target_action_id)
        if edge is None:
            raise NotFoundError(
                f"{source.id} has no {request.type} link to {request.target_action_id}. "
                "GET /actions/get lists its links."
            )
        transaction.delete(edge)
        return ok(action=settle(call, source) if edge.type in _WAITING else source)


@after_forget
def _free_dependants(call: Call, forgotten: Sequence[Record]) -> None:
    """An action must not wait for what no longer exists."""
    edges = [each for each in forgotten if isinstance(each, ActionEdge) and each.type in _WAITING]
    for action in call.records.find(Action, Query(ids=[edge.source_action_id for edge in edges])):
        settle(call, action)


def _find_edge(call: Call, source_id: str, edge_type: str, target_id: str) -> ActionEdge | None:
    for edge in edges_of(call, [source_id], edge_type):
        if (edge.source_action_id, edge.target_action_id) == (source_id, target_id):
            return edge
    return None


def _required_by(call: Call, action_ids: set[str]) -> list[str]:
    edges = edges_of(call, action_ids, "requires")
    return [edge.target_action_id for edge in edges if edge.source_action_id in action_ids]


def _waits_for(call: Call, action_id: str, other_id: str) -> bool:
    seen: set[str] = set()
    level = {action_id}
    while level and other_id not in level:
        seen |= level
        level = set(_required_by(call, level)) - seen
    return bool(level)
