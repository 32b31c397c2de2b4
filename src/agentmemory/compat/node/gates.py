"""Node's checkpoints and sentinels, both of which are gates here."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, WithJsonSchema

from agentmemory.common.errors import ConflictError, InvalidInputError, NotFoundError
from agentmemory.compat.node.conditions import condition_of
from agentmemory.compat.node.records import Milliseconds, later
from agentmemory.core.inputs import (
    Input,
    Name,
    OptionalText,
    ProjectInput,
    StringList,
    from_json_text,
)
from agentmemory.core.jobs import job
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query
from agentmemory.store.record import new_id
from agentmemory.work.actions.dependencies import add_edge, dependants, settle
from agentmemory.work.actions.gates import save_gate
from agentmemory.work.actions.records import Action, Gate
from agentmemory.work.verb_tool import verb_tool

Form = Literal["checkpoint", "sentinel"]
Result = Annotated[Any, WithJsonSchema({"type": "string"})]

# One that failed still holds its actions, and may pass later.
_SENTINEL_STATUSES = {"pending": "watching", "failed": "watching", "passed": "triggered"}
_UNDECIDED = ("pending", "failed")


def _shown(call: Call, gate: Gate) -> Body:
    fields = gate.to_json()
    fields["name"] = fields.pop("title")
    fields["linkedActionIds"] = [action.id for action in dependants(call, gate.id)]
    if gate.form == "sentinel":
        fields["status"] = _SENTINEL_STATUSES.get(gate.status, gate.status)
        fields.setdefault("config", {})
        if gate.status == "passed":
            fields["triggeredAt"] = fields.get("resolvedAt")
    return fields


class _NewGate(ProjectInput):
    name: Name = Field(description="What is waited for.")
    linked_action_ids: StringList = Field([], description="The actions that wait for it.")
    expires_in_ms: Milliseconds | None = None


def _create(call: Call, request: _NewGate, form: Form, **fields: Any) -> Body:
    with call.write() as transaction:
        actions = [call.records.require(Action, each) for each in request.linked_action_ids]
        projects = {action.project for action in actions}
        gate = Gate(
            id=new_id("ckpt" if form == "checkpoint" else "snl", call.now),
            agent_id=call.private_owner,
            form=form,
            title=request.name,
            project=request.project or (projects.pop() if len(projects) == 1 else None),
            created_at=call.now,
            updated_at=call.now,
            expires_at=later(call.now, request.expires_in_ms),
            **fields,
        )
        moments = [*filter(None, (condition_of(gate).due_at(gate), gate.expires_at))]
        gate = transaction.put(gate)
        for action in actions:
            add_edge(call, action, "gated_by", gate.id)
            if action.status != "active":  # One that someone is working on stays theirs.
                settle(call, action)
        if moments:
            transaction.enqueue(time_gates.__name__, gate.id, run_at=min(moments))
        return ok(**{form: _shown(call, gate)})


def _decide(call: Call, gate_id: str, form: Form, status: str, **fields: Any) -> Body:
    with call.write():
        gate = call.records.get(Gate, gate_id)
        if gate is None or gate.form != form:
            raise NotFoundError(f"No {form} has the id {gate_id!r}. GET /{form}s lists them.")
        if not gate.holds:
            raise ConflictError(f"{gate.id} is already {_shown(call, gate)['status']}.")
        gate, freed = save_gate(call, gate.changed(status=status, resolved_at=call.now, **fields))
        return ok(**{form: _shown(call, gate)}, unblockedCount=len(freed))


class ListInput(ProjectInput):
    status: Name | None = None
    type: Name | None = None


def _listed(call: Call, request: ListInput, form: Form) -> list[Body]:
    gates = call.records.stream(Gate, Query(project=request.project, types=[form]))
    shown = (_shown(call, gate) for gate in gates if request.type in (None, gate.type))
    return [each for each in shown if request.status in (None, each["status"])]


class CheckpointInput(_NewGate):
    description: OptionalText = ""
    type: Literal["ci", "approval", "deploy", "external", "timer"] = "external"


@operation("POST /checkpoints", effect="write", status=201)
def checkpoint_create(call: Call, request: CheckpointInput) -> Body:
    """Block actions until someone says that something outside, such as a CI run, has passed."""
    return _create(call, request, "checkpoint", type=request.type, description=request.description)


class ResolveInput(Input):
    checkpoint_id: Name
    status: Literal["passed", "failed"] = Field(description="`failed` keeps its actions blocked.")
    resolved_by: Name | None = None
    result: Result = None


@operation("POST /checkpoints/resolve", effect="write")
def checkpoint_resolve(call: Call, request: ResolveInput) -> Body:
    """Say how a checkpoint turned out. One that failed or expired can still pass later."""
    by = call.author or request.resolved_by or call.agent_id
    outcome = {"resolved_by": by, "result": request.result}
    return _decide(call, request.checkpoint_id, "checkpoint", request.status, **outcome)


@operation("GET /checkpoints", effect="read")
def checkpoint_list(call: Call, request: ListInput) -> Body:
    """List checkpoints, newest first."""
    return ok(checkpoints=_listed(call, request, "checkpoint"))


verb_tool(
    "memory_checkpoint",
    "Create, resolve or list checkpoints. Use it when actions must wait for CI or an approval.",
    {"create": checkpoint_create, "list": checkpoint_list, "resolve": checkpoint_resolve},
    tool_list="all",
)


def _parsed(value: object) -> object:
    return from_json_text(value) if isinstance(value, str) else value


class SentinelInput(_NewGate):
    type: Literal["webhook", "timer", "threshold", "pattern", "approval", "custom"]
    config: Annotated[
        dict[str, Any], BeforeValidator(_parsed), WithJsonSchema({"type": "string"})
    ] = Field(
        {},
        description="An object, or its JSON. For a timer {durationMs}; for a pattern in the titles "
        "of new observations {pattern}; for a threshold on a count of records, such as "
        "`observations`, {metric, operator: gt, lt or eq, value}.",
    )


@operation("POST /sentinels", effect="write", tools=["memory_sentinel_create"], tool_list="all")
def sentinel_create(call: Call, request: SentinelInput) -> Body:
    """Block actions until a time has passed, a condition is found to hold, or someone triggers the
    sentinel. Use it for work that must wait for an event."""
    return _create(call, request, "sentinel", type=request.type, config=request.config)


class SentinelIdInput(Input):
    sentinel_id: Name


class TriggerInput(SentinelIdInput):
    result: Result = Field(None, description="What happened.")


@operation(
    "POST /sentinels/trigger", effect="write", tools=["memory_sentinel_trigger"], tool_list="all"
)
def sentinel_trigger(call: Call, request: TriggerInput) -> Body:
    """Free the actions behind a sentinel. Use it when what it waited for has happened."""
    outcome = {"resolved_by": call.author or call.agent_id, "result": request.result}
    return _decide(call, request.sentinel_id, "sentinel", "passed", **outcome)


@operation("POST /sentinels/cancel", effect="write")
def sentinel_cancel(call: Call, request: SentinelIdInput) -> Body:
    """Stop waiting for a sentinel, which frees its actions."""
    return _decide(call, request.sentinel_id, "sentinel", "cancelled")


@operation("GET /sentinels", effect="read")
def sentinel_list(call: Call, request: ListInput) -> Body:
    """List sentinels, newest first."""
    return ok(sentinels=_listed(call, request, "sentinel"))


@operation("POST /sentinels/check", effect="write")
def sentinel_check(call: Call, request: Input) -> Body:
    """Trigger every sentinel whose condition holds. Patterns and thresholds are tested only here.
    `problems` names those whose condition cannot be tested."""
    watching = call.records.find(Gate, Query(types=["sentinel"], statuses=_UNDECIDED))
    triggered, problems = [], []
    for gate in watching:
        try:
            if advance(call, gate).status == "passed":
                triggered.append(gate.id)
        except InvalidInputError as error:
            problems.append(f"{gate.id}: {error}")
    return ok(triggered=triggered, checkedCount=len(watching), problems=problems)


def has_run_out(call: Call, gate: Gate) -> bool:
    return gate.status == "pending" and gate.expires_at is not None and gate.expires_at <= call.now


def advance(call: Call, gate: Gate) -> Gate:
    """Pass a gate whose condition holds, or else end one that has run out."""
    is_over = has_run_out(call, gate)
    if is_over and gate.type == "threshold":
        result = None  # Today's count says nothing of the time before it ran out.
    else:
        try:
            result = condition_of(gate).met(call, gate)
        except InvalidInputError:
            if not is_over:
                raise
            result = None
    if result is None and not is_over:
        return gate
    with call.write():
        if call.records.get(Gate, gate.id) != gate:
            return gate  # Someone decided meanwhile.
        status = "passed" if result else "expired"
        return save_gate(call, gate.changed(status=status, result=result, resolved_at=call.now))[0]


@job(every=timedelta(hours=1))
def time_gates(call: Call, gate_id: str) -> None:
    """Pass timers and end what has run out. The hourly round is for gates that were imported."""
    pending = Query(ids=[gate_id] if gate_id else None, statuses=["pending"])
    for gate in call.records.find(Gate, pending):
        if gate.type == "timer" or has_run_out(call, gate):
            # POST /sentinels/check reports a broken timer.
            with suppress(InvalidInputError):
                advance(_as_its_owner(call, gate), gate)


def _as_its_owner(call: Call, gate: Gate) -> Call:
    """An isolated agent's pattern must not be tried on another's observations."""
    return replace(call, records=call.records.seen_by([gate.agent_id])) if gate.agent_id else call
