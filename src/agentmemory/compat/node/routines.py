"""Routines: templates from which each run makes actions that require one another."""

from collections import Counter
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pydantic import Field

from agentmemory.common.clock import to_iso
from agentmemory.common.errors import InvalidInputError
from agentmemory.compat.node.records import Routine, RoutineRun, Step
from agentmemory.core.inputs import Input, Name, OptionalText, ProjectInput, StringList, parse
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query
from agentmemory.store.record import Model, new_id
from agentmemory.work.actions.api import CreateInput, action_create
from agentmemory.work.actions.records import Action

_MOST_STEPS = 200
_TEMPLATE_FIELDS = ("title", "description", "priority", "tags", "assignedTo")
_PROGRESS = ("done", "active", "pending", "blocked", "cancelled")
_STEP_STATUSES = {"blocked": "pending", "cancelled": "failed"}


class NewStep(Model):
    title: Name
    order: int | None = Field(None, ge=0, le=10**6, description="Default: its place, from 0.")
    description: OptionalText = ""
    action_template: dict[str, Any] = Field({}, description="Such as `priority` and `tags`.")
    depends_on: list[int] = Field([], description="The `order` of each step that comes first.")


class RoutineInput(ProjectInput):
    name: Name
    steps: list[NewStep] = Field(min_length=1, max_length=_MOST_STEPS)
    description: OptionalText = ""
    tags: StringList = Field([])
    frozen: bool = True
    source_procedural_ids: StringList = Field([])


@operation("POST /routines", effect="write", status=201)
def routine_create(call: Call, request: RoutineInput) -> Body:
    """Save steps that can be made into actions again and again."""
    steps = [
        Step.model_validate({"order": place, **step.to_json()})
        for place, step in enumerate(request.steps)
    ]
    for step in _in_working_order(steps):
        _action_of(step, {})  # A bad template is refused now, and not at each run.
    routine = Routine(
        id=new_id("rtn", call.now),
        agent_id=call.private_owner,
        steps=steps,
        created_at=call.now,
        updated_at=call.now,
        **request.model_dump(exclude={"steps", "agent_id"}),
    )
    with call.write() as transaction:
        return ok(routine=transaction.put(routine))


def _in_working_order(steps: Sequence[Step]) -> list[Step]:
    by_order = {step.order: step for step in steps}
    if len(by_order) < len(steps):
        raise InvalidInputError("steps: two have the same order. Give each its own.")
    if unknown := {order for step in steps for order in step.depends_on} - by_order.keys():
        raise InvalidInputError(f"steps: dependsOn names {min(unknown)}, which no step has.")
    try:
        orders = TopologicalSorter({step.order: step.depends_on for step in steps}).static_order()
        return [by_order[order] for order in orders]
    except CycleError:
        raise InvalidInputError("steps: dependsOn makes a cycle, so none could start.") from None


def _action_of(step: Step, override: dict[str, Any]) -> CreateInput:
    given = {"title": step.title, "description": step.description} | step.action_template | override
    try:
        return parse(CreateInput, {name: given.get(name) for name in _TEMPLATE_FIELDS})
    except InvalidInputError as error:
        raise InvalidInputError(f"step {step.order}: {error}") from None


class ListInput(ProjectInput):
    frozen: bool | None = None


@operation("GET /routines", effect="read")
def routine_list(call: Call, request: ListInput) -> Body:
    """List routines, newest first."""
    routines = call.records.stream(Routine, Query(project=request.project))
    return ok(routines=[each for each in routines if request.frozen in (None, each.frozen)])


class RunInput(ProjectInput):
    routine_id: Name
    initiated_by: Name | None = None


class OverriddenRunInput(RunInput):
    overrides: dict[int, dict[str, Any]] = Field({}, description="Fields by a step's `order`.")


@operation("POST /routines/run", effect="write", status=201)
def routine_run(call: Call, request: OverriddenRunInput) -> Body:
    """Make an action of each step of a routine. Each waits for the steps that it depends on."""
    with call.write() as transaction:
        routine = call.records.require(Routine, request.routine_id)
        project, made = request.project or routine.project, dict[int, str]()
        for step in _in_working_order(routine.steps):
            wanted = _action_of(step, request.overrides.get(step.order, {}))
            wanted.project, wanted.created_by = project, request.initiated_by or "routine"
            wanted.tags = [*wanted.tags, f"routine:{routine.id}"]
            wanted.requires = [made[order] for order in step.depends_on]
            action = action_create(call, wanted)["action"]
            origin = {"routineId": routine.id, "stepOrder": step.order}
            made[step.order] = transaction.put(action.changed(metadata=origin), minor=True).id
        run = RoutineRun(
            id=new_id("run", call.now),
            agent_id=call.private_owner,
            routine_id=routine.id,
            action_ids=[made[order] for order in sorted(made)],
            step_orders=sorted(made),
            initiated_by=request.initiated_by or call.agent_id or "unknown",
            project=project,
            started_at=call.now,
        )
        return ok(run=_status(call, transaction.put(run))["run"], actionsCreated=len(made))


# Without `overrides`: some models refuse a tool that takes an object with no fixed fields.
@operation(effect="write", tools=["memory_routine_run"], tool_list="all")
def routine_start(call: Call, request: RunInput) -> Body:
    """Make an action of each step of a saved routine. Use it when the user asks to run one."""
    return routine_run(call, OverriddenRunInput(**request.model_dump()))


class StatusInput(Input):
    run_id: Name


@operation("GET /routines/status", effect="read")
def routine_status(call: Call, request: StatusInput) -> Body:
    """Say how far a run has got. A step that was cancelled or forgotten makes it `failed`."""
    return _status(call, call.records.require(RoutineRun, request.run_id))


def _status(call: Call, run: RoutineRun) -> Body:
    found = {each.id: each for each in call.records.find(Action, Query(ids=run.action_ids))}
    steps = [
        {"actionId": each, "status": found[each].status, "title": found[each].title}
        if each in found
        else {"actionId": each, "status": "cancelled", "title": "(forgotten)"}
        for each in run.action_ids
    ]
    counts = Counter(step["status"] for step in steps)
    shown = run.to_json() | {
        "status": "failed" if counts["cancelled"] else "running",
        "stepStatus": {
            str(order): _STEP_STATUSES.get(step["status"], step["status"])
            for order, step in zip(run.step_orders, steps, strict=False)
        },
    }
    if counts["done"] == len(steps):
        ends = (action.closed_at or action.updated_at for action in found.values())
        shown |= {"status": "completed", "completedAt": to_iso(max(ends, default=run.started_at))}
    progress = {"total": len(steps), **{status: counts[status] for status in _PROGRESS}}
    return ok(run=shown, actions=steps, progress=progress)
