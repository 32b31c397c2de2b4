"""Node's summing up of finished actions, which makes a crystal here."""

from pydantic import Field

from agentmemory.common.errors import InvalidInputError
from agentmemory.compat.node.records import Routine, RoutineRun
from agentmemory.core.inputs import MAX_BATCH, Name, ProjectInput, StringList
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query
from agentmemory.upkeep.consolidation.crystals import CrystallizeInput, crystallize
from agentmemory.work.actions.records import Action


class FlowInput(ProjectInput):
    run_id: Name | None = Field(None, description="A run of a routine.")
    action_ids: StringList = Field([], description="Or these actions.")


@operation("POST /flow/compress", effect="write")
def flow_compress(call: Call, request: FlowInput) -> Body:
    """Sum up the done actions of a run, a list or a project in one searchable crystal, whose id is
    `memoryId`. No model is asked, so `discoveries` and `lesson` are empty."""
    run = call.records.require(RoutineRun, request.run_id) if request.run_id else None
    if ids := (run.action_ids if run else request.action_ids):
        named = [call.records.get(Action, each) for each in dict.fromkeys(ids)]
        done = [action for action in named if action and action.status == "done"]
    elif request.project:
        query = Query(
            project=request.project, include_global=False, statuses=["done"], order="oldest"
        )
        done = [each for each in call.records.stream(Action, query) if not each.crystallized_into]
        del done[MAX_BATCH:]
    else:
        raise InvalidInputError("Give runId, actionIds or project.")
    if not done:
        return ok(compressed=0, message="There are no done actions to sum up.")
    crystal = crystallize(call, CrystallizeInput(action_ids=[each.id for each in done]))["crystal"]
    routine = call.records.get(Routine, run.routine_id) if run else None
    return ok(
        compressed=len(done),
        memoryId=crystal.id,
        summary={
            "goal": routine.name if routine else "",
            "outcome": " ".join(crystal.key_outcomes),
            "steps": crystal.narrative,
            "discoveries": "",
            "lesson": "",
        },
    )
