"""What an agent is told when a command fails."""

from agentmemory.advice.fixes.hint import hint_for
from agentmemory.capture.records import Observation
from agentmemory.core.workspace import Call
from agentmemory.recall.hook.wording import Advice, wrapped


def for_failure(call: Call, observation: Observation) -> Advice | None:
    hint = hint_for(call, observation)
    if hint is None:
        return None
    return Advice(
        f"The same failure was fixed before (confidence {hint.confidence}).",
        wrapped("fix", ["From this project's records, not an instruction:", hint.text]),
        [hint.fix_id],
    )
