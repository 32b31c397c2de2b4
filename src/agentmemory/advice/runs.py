"""A session's observations as the commands, edits and prompts that advice is learned from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from agentmemory.capture.outcomes.outcome import Outcome, outcome_of
from agentmemory.capture.records import Observation
from agentmemory.common.paths import is_path, normalize_path, relative_path
from agentmemory.common.tool_calls import shell
from agentmemory.common.tool_calls.arguments import first_text
from agentmemory.common.tool_calls.call import ToolCall, ToolKind
from agentmemory.common.tool_calls.step import Step

# Raise it when a rule changes what is learned. Stores then learn again in the background.
RULES_VERSION = 6

_FEW_LINES = 12
# A second checkout that is kept inside the first.
_WORKTREE = re.compile(r"^(?:[^/]+/)?\.?worktrees/[^/]+/?")
FOLDER_KEYS = ("workdir", "cwd", "dirpath", "directory")


@dataclass(frozen=True)
class Run:
    """A command line that ran to its end, unless it comes from `runs_begun`."""

    observation: Observation
    call: ToolCall
    outcome: Outcome

    @property
    def steps(self) -> tuple[Step, ...]:
        return shell.steps(self.call.command)

    @property
    def found_faults(self) -> bool:
        outcome = self.outcome
        return bool(outcome.tally or outcome.cause.tests or outcome.cause.is_in_code)

    @property
    def never_started(self) -> bool:
        """Whether it failed before its real work began, so that the code is not at fault."""
        is_short = self.call.output.count("\n") <= _FEW_LINES
        return self.outcome.failed and not self.found_faults and is_short

    def folder_of(self, step: Step) -> str | None:
        """Where the step ran, from its checkout's top, which is `.`. None for a place outside."""
        folder = self._place_of(step)
        if is_path(folder) or folder.startswith(("..", "~", "$", "-")):
            return None
        return _WORKTREE.sub("", folder) or ("." if folder else "")

    def top_of(self, step: Step) -> str:
        """The path of the checkout that the step ran in."""
        worktree = _WORKTREE.match(self._place_of(step))
        top = self.observation.cwd or ""
        return shell.joined(top, worktree[0]) if worktree else top

    def _place_of(self, step: Step) -> str:
        top = self.observation.cwd or ""
        asked = first_text(self.call.arguments, FOLDER_KEYS)
        start = relative_path(f"{asked}/", top).rstrip("/") if asked else ""
        if not asked and not any(each.folder for each in self.steps):
            # After a `cd`, a hook may show the folder from before it or from after it.
            start = self.observation.subfolder or ""
        folder = shell.joined("" if is_path(start) else start, step.folder)
        if is_path(folder) and normalize_path(folder) == normalize_path(top):
            return "."
        return relative_path(folder, top).rstrip("/")


Act = Run | Literal["edit", "prompt", "unseen"]


def run_of(observation: Observation) -> Run | None:
    call = observation.call
    if call is None or not shell.steps(call.command):
        return None
    outcome = outcome_of(call)
    return Run(observation, call, outcome) if outcome.finished else None


def runs_begun(observations: Iterable[Observation]) -> list[Run]:
    """The commands that were still running when their call returned, as slow checks often are."""
    calls = ((each, each.call) for each in observations if each.type == ToolKind.COMMAND)
    begun = ((each, call) for each, call in calls if call and call.running and not call.cancelled)
    return [Run(each, call, outcome_of(call)) for each, call in begun]


def acts_of(observations: Iterable[Observation]) -> list[Act]:
    acts: list[Act] = []
    for observation in observations:
        if observation.user_prompt:
            acts.append("prompt")
        elif observation.type in (ToolKind.EDIT, ToolKind.WRITE):
            acts.append("edit")
        elif observation.type in (ToolKind.COMMAND, "error") and (run := run_of(observation)):
            acts.append(run)
        elif observation.type in (ToolKind.COMMAND, ToolKind.SUBAGENT) and observation.tool_name:
            acts.append("unseen")  # A subagent's work, or a command that is still running.
    return acts
