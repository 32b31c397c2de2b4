"""The hint that answers a failure met before."""

import re
from dataclasses import dataclass

from agentmemory.advice.fixes.records import Fix, error_tag
from agentmemory.capture.outcomes.causes import variable_parts
from agentmemory.capture.outcomes.episodes import Remedy, in_words
from agentmemory.capture.outcomes.outcome import outcome_of
from agentmemory.capture.records import Observation
from agentmemory.core.budget import as_data
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query

LEAST_CONFIDENCE = 0.5

# Only a plain name is carried from an error message into a suggested command.
_PLAIN_NAME = re.compile(r"(?=.*[A-Za-z])[\w.][\w./-]*")


@dataclass(frozen=True)
class Hint:
    fix_id: str
    text: str
    confidence: float


def hint_for(call: Call, observation: Observation) -> Hint | None:
    """What fixed this failure before in this project. None for anything else."""
    tool_call = observation.call if observation.type == "error" else None
    if tool_call is None:
        return None
    outcome = outcome_of(tool_call)
    failure, step = outcome.cause, outcome.step
    if not outcome.failed or step is None:
        return None
    query = Query(
        project=observation.project,
        include_global=False,
        tags=[error_tag(step.action, failure.fingerprint)],
        min_rank=LEAST_CONFIDENCE,
        order="highest",
    )
    fix = call.records.first(Fix, query)
    if fix is None:
        return None
    steps = in_words([_renamed(each, fix.error, failure.text) for each in fix.steps])
    worked, tried = len(fix.worked_in), len(fix.worked_in) + len(fix.failed_in)
    record = f" This worked {worked} of {tried} times." if tried > 1 else ""
    text = (
        f"`{fix.action}` failed with this error before ({fix.last_worked_at:%Y-%m-%d}). "
        f"What fixed it: {steps}.{record} [{fix.id}]"
    )
    return Hint(fix.id, as_data(text), fix.confidence)


def _renamed(step: Remedy, old_error: str, new_error: str) -> Remedy:
    """Put today's branch or path where the old command named the one in the old error."""
    pairs = zip(variable_parts(old_error), variable_parts(new_error), strict=False)
    names = {old: new for old, new in pairs if all(map(_PLAIN_NAME.fullmatch, (old, new)))}
    words = [names.get(word, word) for word in (step.command or "").split(" ")]
    return step.model_copy(update={"command": " ".join(words) or None})
