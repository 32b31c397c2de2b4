"""Node's repair of work that is stuck: stale blocks, lapsed leases, and what has run out."""

from collections.abc import Callable, Iterator
from functools import partial

from pydantic import Field

from agentmemory.compat.node.cleaning import DryRunInput
from agentmemory.compat.node.gates import advance, has_run_out
from agentmemory.compat.node.sketches import collect, expired_sketches
from agentmemory.core.inputs import StringList
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query
from agentmemory.work.actions.api import save_action
from agentmemory.work.actions.dependencies import blocker_ids, edges_of, settle
from agentmemory.work.actions.records import Action, Gate

# What is wrong, and the function that mends it.
Finding = tuple[str, Callable[[], object]]


def _actions(call: Call) -> Iterator[Finding]:
    for action in call.records.stream(Action, Query(statuses=["pending", "blocked"])):
        # One that someone blocked by hand has no such link.
        waits = any(
            edge.source_action_id == action.id and edge.type in ("requires", "gated_by")
            for edge in edges_of(call, [action.id])
        )
        if waits and bool(blocker_ids(call, action.id)) != (action.status == "blocked"):
            state = "waits for nothing" if action.status == "blocked" else "has to wait"
            mend = partial(_if_unchanged, call, action, partial(settle, call, action))
            yield f"{action.id} is {action.status}, but {state}.", mend


def _leases(call: Call) -> Iterator[Finding]:
    for action in call.records.stream(Action, Query(statuses=["active"])):
        if action.lease and not action.holder(call.now):
            free = partial(save_action, call, action.changed(assigned_to=None), "pending")
            yield f"The lease on {action.id} ran out.", partial(_if_unchanged, call, action, free)


def _if_unchanged(call: Call, action: Action, mend: Callable[[], object]) -> None:
    with call.write():
        if call.records.get(Action, action.id) == action:
            mend()


def _gates(call: Call) -> Iterator[Finding]:
    for gate in call.records.stream(Gate, Query(statuses=["pending"])):
        if has_run_out(call, gate):
            yield f"The {gate.form} {gate.id} ran out.", partial(advance, call, gate)


def _sketches(call: Call) -> Iterator[Finding]:
    for sketch in expired_sketches(call):
        yield f"The sketch {sketch.id} ran out.", partial(collect, call, sketch)


_CHECKS = {"sentinels": _gates, "sketches": _sketches, "leases": _leases, "actions": _actions}


class HealInput(DryRunInput):
    categories: StringList = Field(
        [], description="Of `actions`, `leases`, `sentinels` and `sketches`. Default: all."
    )


@operation("POST /diagnostics/heal", effect="delete", tools=["memory_heal"], tool_list="all")
def heal(call: Call, request: HealInput) -> Body:
    """Free actions that wait for nothing or whose lease ran out, and end the gates and sketches
    that ran out. Use it when work seems stuck; `dryRun` shows what it would do."""
    details = []
    for category, check in _CHECKS.items():
        if category in (request.categories or _CHECKS):
            for problem, mend in list(check(call)):
                details.append(problem)
                if not request.dry_run:
                    mend()
    return ok(
        dryRun=request.dry_run,
        fixed=len(details),
        skipped=0,
        details=details,
        notChecked=[name for name in request.categories if name not in _CHECKS],
    )
