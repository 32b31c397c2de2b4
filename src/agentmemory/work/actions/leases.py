"""Claiming an action for a while, so that two agents never take the same one."""

from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator, Field

from agentmemory.common.errors import ConflictError
from agentmemory.core.inputs import Name, OptionalText, Text
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.query import EVERY_AGENT
from agentmemory.store.record import new_id, short_hash
from agentmemory.work.actions.api import ActionInput, refuse_if_held, save_action, with_note
from agentmemory.work.actions.dependencies import blocker_ids
from agentmemory.work.actions.records import Action, Lease
from agentmemory.work.verb_tool import verb_tool

_MINUTE_MS = 60_000
_LONGEST_MS = 60 * _MINUTE_MS


def _one_agent(name: str) -> str:
    if name == EVERY_AGENT:
        raise ValueError("name the one agent that holds the lease")
    return name


class HolderInput(ActionInput):
    agent_id: Annotated[Name, AfterValidator(_one_agent)] = Field(
        description="Your own name. Agents that work side by side need different ones."
    )


class LeaseInput(HolderInput):
    ttl_ms: int = Field(
        10 * _MINUTE_MS, ge=1, description="How long the lease lasts; an hour at most is granted."
    )

    @property
    def duration(self) -> timedelta:
        return timedelta(milliseconds=min(self.ttl_ms, _LONGEST_MS))


@operation("POST /leases/acquire", effect="write")
def lease_acquire(call: Call, request: LeaseInput) -> Body:
    """Claim an action and mark it active. Of agents that ask at once, one succeeds and the others
    get 409. Asking again as the holder extends the lease."""
    with call.write():
        action = call.records.require(Action, request.action_id)
        if not action.is_open:
            raise ConflictError(f"{action.id} is already {action.status}. Take another action.")
        if waits_for := blocker_ids(call, action.id):
            raise ConflictError(
                f"{action.id} waits for {', '.join(waits_for)}. Finish that first.",
                blockers=waits_for,
            )
        refuse_if_held(call, action, request.agent_id)
        if action.holder(call.now):
            return lease_renew(call, request)
        expiry = call.now + request.duration
        lease = Lease(agent_id=request.agent_id, acquired_at=call.now, expires_at=expiry)
        claimed = action.changed(lease=lease, assigned_to=request.agent_id)
        return _granted(save_action(call, claimed, "active")[0], lease, renewed=False)


@operation("POST /leases/renew", effect="write")
def lease_renew(call: Call, request: LeaseInput) -> Body:
    """Extend your lease on an action. One that ran out is renewed unless another agent took it."""
    with call.write() as transaction:
        action, lease = _held(call, request)
        expiry = max(lease.expires_at, call.now + request.duration)
        lease = lease.model_copy(update={"expires_at": expiry})
        action = transaction.put(action.changed(lease=lease), minor=True)
        return _granted(action, lease, renewed=True)


class ReleaseInput(HolderInput):
    result: OptionalText | None = Field(
        None, description="Marks the action done, with this result."
    )
    note: Text | None = Field(None, description="Progress to add, for whoever continues the work.")


@operation("POST /leases/release", effect="write")
def lease_release(call: Call, request: ReleaseInput) -> Body:
    """Give up your lease. With a result the action is done; without, it is pending again."""
    with call.write():
        action, _ = _held(call, request)
        if request.note:
            action = with_note(call, action, request.note)
        if request.result:
            action, status = action.changed(result=request.result, lease=None), "done"
        else:
            action, status = action.changed(assigned_to=None, lease=None), "pending"
        action, unblocked = save_action(call, action, status)
        return ok(released=True, action=action, unblocked=unblocked)


def _held(call: Call, request: HolderInput) -> tuple[Action, Lease]:
    action = call.records.require(Action, request.action_id)
    refuse_if_held(call, action, request.agent_id)
    if action.lease is None or action.lease.agent_id != request.agent_id:
        raise ConflictError(f"{request.agent_id} holds no lease on {action.id}. Claim it first.")
    return action, action.lease


def _granted(action: Action, lease: Lease, *, renewed: bool) -> Body:
    lease_id = new_id("lse", lease.acquired_at, short_hash(action.id, lease.agent_id)[:12])
    shown = {"id": lease_id, "actionId": action.id, "status": "active", **lease.to_json()}
    return ok(lease=shown, renewed=renewed, action=action)


verb_tool(
    "memory_lease",
    "Claim, renew or release an action. Use it when other agents take work from the same list.",
    {"acquire": lease_acquire, "renew": lease_renew, "release": lease_release},
    tool_list="all",
)
