"""Which actions can be worked on now, best first."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from agentmemory.common.text import one_line
from agentmemory.core.budget import Item, Section
from agentmemory.core.extension_points import context_section
from agentmemory.core.inputs import ContextInput, Limit, ProjectInput
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.paging import PageInput
from agentmemory.core.workspace import Call
from agentmemory.store.query import EVERY_AGENT, Query
from agentmemory.work.actions.dependencies import edges_of
from agentmemory.work.actions.records import OPEN_STATUSES, Action, ActionEdge, Gate

# Only this many, by priority, are scored.
_CANDIDATES = 5000
_CONTEXT_ACTIONS = 15


@dataclass(frozen=True, slots=True)
class Ready:
    action: Action
    score: float


def ready_actions(call: Call, project: str | None, agent: str | None = None) -> list[Ready]:
    """Open actions that nothing holds up. Given an agent, others' claims are left out too."""
    query = Query(
        project=project, statuses=["pending", "active"], order="highest", limit=_CANDIDATES
    )
    actions = call.records.find(Action, query)
    edges: defaultdict[str, list[ActionEdge]] = defaultdict(list)
    for edge in edges_of(call, [action.id for action in actions]):
        edges[edge.source_action_id].append(edge)
        edges[edge.target_action_id].append(edge)
    linked = call.records.find(Action, Query(ids=list(edges)))
    statuses = {action.id: action.status for action in linked}
    gates = call.records.find(Gate, Query(ids=list(edges)))
    statuses |= {gate.id: gate.status for gate in gates if gate.holds}
    ready = [
        Ready(action, _score(action, edges[action.id], call.now))
        for action in actions
        if not any(_holds_up(edge, action, statuses) for edge in edges[action.id])
        and (agent is None or action.holder(call.now) in (None, agent))
    ]
    return sorted(ready, key=lambda each: (-each.score, each.action.created_at, each.action.id))


class FrontierInput(ProjectInput):
    limit: Limit = 20


@operation("GET /frontier", effect="read", tools=["memory_frontier"], tool_list="core")
def frontier(call: Call, request: FrontierInput) -> Body:
    """List the actions that can be worked on now, most pressing first. Use it to choose what to
    do next; give `agentId` to leave out what other agents have claimed."""
    ready = ready_actions(call, request.project, _claimant(request))
    return ok(
        frontier=[
            {
                "action": each.action,
                "score": each.score,
                "blockers": [],
                "leased": each.action.holder(call.now) is not None,
            }
            for each in ready[: request.limit]
        ],
        totalActions=call.records.count(Action, Query(project=request.project)),
        totalUnblocked=len(ready),
        total=len(ready),
    )


@operation("GET /next", effect="read", tools=["memory_next"], tool_list="all")
def next_action(call: Call, request: ProjectInput) -> Body:
    """Return the one action that is most pressing and can be worked on now. Use it when you
    have finished one thing and want only the next."""
    ready = ready_actions(call, request.project, _claimant(request))
    suggestion, message = None, "No actionable work found"
    if ready:
        action = ready[0].action
        fields = action.model_dump(include={"title", "description", "priority", "tags"})
        suggestion = {"actionId": action.id, **fields, "score": ready[0].score}
        message = f"Next: {action.title}"
    return ok(
        suggestion=suggestion,
        message=message,
        totalActions=call.records.count(Action, Query(project=request.project)),
        totalUnblocked=len(ready),
    )


@operation("GET /actions/board", effect="read")
def action_board(call: Call, request: PageInput) -> Body:
    """List every open action: the frontier in its order, then the others by priority, each with
    the actions and gates that it `waitsFor`."""
    ready = [each.action for each in ready_actions(call, request.project)]
    ready_ids = {action.id for action in ready}
    query = Query(project=request.project, statuses=OPEN_STATUSES, order="highest")
    others = [each for each in call.records.stream(Action, query) if each.id not in ready_ids]
    shown = [*ready, *others][request.offset :][: request.limit]
    return ok(
        actions=[{**each.to_json(), "waitsFor": _obstacles(call, each)} for each in shown],
        total=len(ready) + len(others),
        ready=len(ready),
    )


def _obstacles(call: Call, action: Action) -> list[Body]:
    edges = edges_of(call, [action.id])
    ends = Query(ids=[end for each in edges for end in each.entry().sources if end != action.id])
    gates = [gate for gate in call.records.find(Gate, ends) if gate.holds]
    linked: list[Action | Gate] = [*call.records.find(Action, ends), *gates]
    statuses = {each.id: each.status for each in linked}
    holding = {
        end for edge in edges if _holds_up(edge, action, statuses) for end in edge.entry().sources
    }
    shown = {"id", "title", "status"}
    return [each.model_dump(include=shown) for each in linked if each.id in holding]


def _claimant(request: ProjectInput) -> str | None:
    return None if request.agent_id == EVERY_AGENT else request.agent_id


def action_item(action: Action, now: datetime) -> Item:
    """An action as a line of context, with the latest word on it."""
    state = [action.status, f"priority {action.priority}"]
    if holder := action.holder(now):
        state.append(f"claimed by {one_line(holder, 40)}")
    elif action.assigned_to:
        state.append(f"assigned to {one_line(action.assigned_to, 40)}")
    details = ", ".join([*state, f"{action.updated_at:%Y-%m-%d}"])
    brief = f"- {one_line(action.title, 160)} ({details}) [{action.id}]"
    latest = action.notes[-1].text if action.notes else action.description
    text = f"{brief}\n  {one_line(latest, 240)}" if latest.strip() else brief
    return Item(action.id, text, brief, gist=action.title)


@context_section(order=50)
def open_actions_section(call: Call, request: ContextInput) -> Section:
    actions: list[Action] = []
    for status in OPEN_STATUSES:
        room = _CONTEXT_ACTIONS - len(actions)
        query = Query(project=request.project, statuses=[status], order="highest", limit=room)
        actions += call.records.find(Action, query)
    total = call.records.count(Action, Query(project=request.project, statuses=OPEN_STATUSES))
    items = [action_item(action, call.now) for action in actions]
    return Section("Open actions", items, share=0.15, more=total - len(items))


def _holds_up(edge: ActionEdge, action: Action, statuses: dict[str, str]) -> bool:
    outgoing = edge.source_action_id == action.id
    other = statuses.get(edge.target_action_id if outgoing else edge.source_action_id)
    if edge.type == "conflicts_with":
        return other == "active" and action.status != "active"
    return outgoing and edge.type in ("requires", "gated_by") and other not in (None, "done")


def _score(action: Action, edges: list[ActionEdge], now: datetime) -> float:
    types = [edge.type for edge in edges if edge.source_action_id == action.id]
    hours = max((now - action.created_at) / timedelta(hours=1), 0)
    return round(
        10 * action.priority
        + min(0.5 * hours, 20)
        + 5 * types.count("unlocks")
        + 3 * ("spawned_by" in types)
        + 15 * (action.status == "active"),
        2,
    )
