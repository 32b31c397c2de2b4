"""A session's observations as the commands, edits and prompts that advice is learned from."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from agentmemory.capture.outcomes.outcome import Outcome, outcome_of
from agentmemory.capture.records import Observation
from agentmemory.common.paths import is_path, normalize_path, relative_path
from agentmemory.common.tool_calls import shell
from agentmemory.common.tool_calls.call import ToolCall, ToolKind
from agentmemory.common.tool_calls.shell import Step

# Raise it when a rule changes what is learned. Stores then learn again in the background.
RULES_VERSION = 2

_FEW_LINES = 12


@dataclass(frozen=True)
class Run:
    """A command line that ran to its end."""

    observation: Observation
    call: ToolCall
    outcome: Outcome

    @property
    def steps(self) -> tuple[Step, ...]:
        return shell.steps(self.call.command)

    @property
    def never_started(self) -> bool:
        """Whether it failed before its real work began, so that the code is not at fault."""
        outcome = self.outcome
        found_faults = outcome.tally or outcome.cause.tests or outcome.cause.is_in_code
        return outcome.failed and not found_faults and self.call.output.count("\n") <= _FEW_LINES

    def folder_of(self, step: Step) -> str | None:
        """Where the step ran, from the project's top, which is `.`. None for a place outside."""
        folder, top = step.folder, self.observation.cwd or ""
        if is_path(folder) and normalize_path(folder) == normalize_path(top):
            return "."
        folder = relative_path(folder, top).rstrip("/") if folder else ""
        return None if is_path(folder) or folder.startswith(("..", "~", "$", "-")) else folder


Act = Run | Literal["edit", "prompt"]


def run_of(observation: Observation) -> Run | None:
    call = observation.call
    if call is None or not shell.steps(call.command):
        return None
    outcome = outcome_of(call)
    return Run(observation, call, outcome) if outcome.finished else None


def acts_of(observations: Iterable[Observation]) -> list[Act]:
    acts: list[Act] = []
    for observation in observations:
        if observation.user_prompt:
            acts.append("prompt")
        elif observation.type in (ToolKind.EDIT, ToolKind.WRITE):
            acts.append("edit")
        elif observation.type in (ToolKind.COMMAND, "error") and (run := run_of(observation)):
            acts.append(run)
    return acts
