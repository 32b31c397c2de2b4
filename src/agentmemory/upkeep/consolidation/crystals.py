"""Crystals: short accounts of finished actions."""

from collections import defaultdict
from datetime import timedelta

from pydantic import Field

from agentmemory.capture.summaries.api import summarize
from agentmemory.common.errors import ConflictError, InvalidInputError
from agentmemory.common.text import listed, one_line
from agentmemory.core.inputs import Name, ProjectInput, SessionInput, StringList
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.derived import COUNTED, Crystal
from agentmemory.knowledge.mentions import mentioned
from agentmemory.store.query import Query
from agentmemory.store.record import new_id
from agentmemory.work.actions.records import Action

_LARGEST_GROUP = 20


class CrystallizeInput(ProjectInput):
    action_ids: StringList = Field([], description="Done or cancelled actions to sum up.")
    session_id: Name | None = Field(None, description="Without actionIds, the session to sum up.")


@operation("POST /crystals/create", effect="write", tools=["memory_crystallize"])
def crystallize(call: Call, request: CrystallizeInput) -> Body:
    """Sum up finished actions in one searchable record; or, given only a sessionId, summarise
    that session. Use it when a piece of work is complete."""
    if not request.action_ids:
        if request.session_id is None:
            raise InvalidInputError("Give actionIds to sum up, or a sessionId to summarise.")
        return summarize(call, SessionInput(session_id=request.session_id))
    with call.write():
        actions = [call.records.require(Action, each) for each in dict.fromkeys(request.action_ids)]
        if unfinished := next((action for action in actions if action.is_open), None):
            raise ConflictError(
                f"{unfinished.id} is {unfinished.status}. Finish or cancel it first."
            )
        projects = {action.project for action in actions} - {None}
        if len(projects) > 1:
            raise InvalidInputError(
                "actionIds: these belong to several projects; sum up each apart."
            )
        project = projects.pop() if projects else request.project
        return ok(crystal=_crystal(call, actions, project, request.session_id))


class AutoCrystalsInput(ProjectInput):
    older_than_days: float = Field(7, ge=0, le=36500, description="Leave newer actions alone.")
    dry_run: bool = False


@operation("POST /crystals/auto", effect="write")
def crystals_auto(call: Call, request: AutoCrystalsInput) -> Body:
    """Sum up the done actions that no crystal holds yet, grouped by parent or else by project."""
    cutoff = call.now - timedelta(request.older_than_days) + timedelta(milliseconds=1)
    done = Query(project=request.project, statuses=["done"], before=cutoff, order="oldest")
    with call.write():
        families: dict[tuple[str | None, ...], list[Action]] = defaultdict(list)
        for action in call.records.stream(Action, done):
            if not action.crystallized_into:
                families[action.project, action.agent_id, action.parent_id].append(action)
        groups = [
            family[start : start + _LARGEST_GROUP]
            for family in families.values()
            for start in range(0, len(family), _LARGEST_GROUP)
        ]
        made = [] if request.dry_run else [_crystal(call, g, g[0].project, None) for g in groups]
    return ok(groupCount=len(groups), crystalIds=[crystal.id for crystal in made])


def _crystal(
    call: Call, actions: list[Action], project: str | None, session_id: str | None
) -> Crystal:
    known = call.records.get(Crystal, actions[0].crystallized_into or "")
    if known and set(known.source_action_ids) == {action.id for action in actions}:
        return known
    outcomes: dict[str, list[str]] = defaultdict(list)
    for action in actions:
        outcomes[action.status.capitalize()].append(one_line(action.title, 120).rstrip("."))
    texts = (f"{each.title}\n{each.description}\n{each.result or ''}" for each in actions)
    files = [entity.name for text in texts for entity in mentioned(text) if entity.type == "file"]
    crystal = Crystal(
        id=new_id("crys", call.now),
        method=COUNTED,
        project=project,
        agent_id=next((each.agent_id for each in actions if each.agent_id), call.agent_id),
        created_at=call.now,
        last_seen_at=max(action.updated_at for action in actions),
        session_id=session_id,
        narrative=" ".join(
            f"{status}: {listed(titles, _LARGEST_GROUP)}." for status, titles in outcomes.items()
        ),
        key_outcomes=[one_line(action.result, 300) for action in actions if action.result],
        files_affected=list(dict.fromkeys(files)),
        source_action_ids=[action.id for action in actions],
    )
    with call.write() as transaction:
        for action in actions:
            transaction.put(action.changed(crystallized_into=crystal.id), minor=True)
        return transaction.put(crystal)
