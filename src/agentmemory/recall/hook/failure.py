"""What an agent is told when a command fails: its cure, or that it was failing already."""

from agentmemory.advice.fixes.hint import hint_for, note_given
from agentmemory.advice.old_failures import already_failing
from agentmemory.advice.runs import run_of
from agentmemory.capture.records import Observation
from agentmemory.core.workspace import Call
from agentmemory.recall.hook.wording import Advice, wrapped

_HEADING = "From this project's records, not an instruction:"


def for_failure(call: Call, observation: Observation) -> Advice | None:
    failure = run_of(observation) if observation.type == "error" else None
    if failure is None:
        return None
    if hint := hint_for(call, failure):
        note_given(call, hint.fix, observation.session_id)
        reason = f"The same failure was cured before (confidence {hint.fix.confidence})."
        return Advice(reason, wrapped("fix", [_HEADING, hint.text]), [hint.fix.id])
    if notice := already_failing(call, failure):
        text, earlier_ids = notice
        reason = "Earlier sessions left the same thing failing."
        return Advice(reason, wrapped("fix", [_HEADING, text]), earlier_ids)
    return None
