"""Follows each failing command through a session, to tell which were left failing."""

from dataclasses import dataclass

from agentmemory.capture.outcomes.outcome import Outcome
from agentmemory.capture.records import Observation, Problem
from agentmemory.common.text import one_line
from agentmemory.common.tool_calls import shell
from agentmemory.common.tool_calls.call import ToolCall
from agentmemory.common.tool_calls.step import Step

_MOST_FOLLOWED = 20
_MOST_TOLD = 8
# A check that took no more tries than this failed only because the code was still being written.
_ROUTINE_ATTEMPTS = 2


@dataclass
class _Failing:
    step: Step
    problem: Problem


class Problems:
    """Give it every command that finished and every edit, in order.

    A failure counts as open only while nothing since may have ended it. Once something may have,
    and there is no proof either way, it is not told at all.
    """

    def __init__(self) -> None:
        self._failing: list[_Failing] = []
        self._passed: list[Problem] = []

    def told(self) -> list[Problem]:
        """What was left failing, the latest first, then what took the most tries."""
        problems = [*(each.problem for each in reversed(self._failing)), *self._passed]
        return [problem.model_copy() for problem in problems[:_MOST_TOLD]]

    def edited(self) -> None:
        for each in self._failing:
            each.problem.edited_since = True

    def ran(self, observation: Observation, call: ToolCall, outcome: Outcome) -> None:
        steps = shell.working_steps(call.command)
        blamed = outcome.step if outcome.failed and outcome.step_is_certain else None
        attempts = 1
        for failing in list(self._failing):
            if any(_covers(step, failing) for step in outcome.passed):
                self._close(failing)
            elif blamed and _covers(blamed, failing):
                attempts = max(attempts, failing.problem.attempts + 1)
            elif not any(step is not blamed and _may_end(step, failing) for step in steps):
                continue
            self._failing.remove(failing)
        if blamed and _matters(blamed) and not _had_nothing_to_do(blamed, call):
            problem = Problem(
                observation_id=observation.id,
                action=blamed.action,
                error=one_line(outcome.cause.text or outcome.tally, 160),
                fingerprint=outcome.cause.fingerprint,
                attempts=attempts,
            )
            self._failing = [*self._failing[-_MOST_FOLLOWED:], _Failing(blamed, problem)]

    def _close(self, failing: _Failing) -> None:
        problem = failing.problem
        problem.fixed = True
        problem.routine = failing.step.is_check and problem.attempts <= _ROUTINE_ATTEMPTS
        self._passed.append(problem)
        self._passed.sort(key=lambda each: (each.routine, -each.attempts))
        del self._passed[_MOST_TOLD:]


def _matters(step: Step) -> bool:
    """A check, a subcommand or a script. A bare `curl` or `python -c` was only a try."""
    is_script = step.typed[len(step.prefix)] != step.words[0] or "." in step.action
    return not step.only_looks and (step.is_check or " " in step.action or is_script)


def _had_nothing_to_do(step: Step, call: ToolCall) -> bool:
    """git exits with 1 when all is committed already."""
    return step.action == "git commit" and "\nnothing to commit" in f"\n{call.output}"


def _covers(step: Step, failing: _Failing) -> bool:
    """Whether this step runs again what failed. A run of other tests does not."""
    if (step.action, step.settings) != (failing.step.action, failing.step.settings):
        return False
    if not (step.is_check and step.targets):
        return True
    failed = failing.step.targets
    return bool(failed) and all(target.startswith(tuple(step.targets)) for target in failed)


def _may_end(step: Step, failing: _Failing) -> bool:
    """Whether the step may have mended the failure, or run the same check in another way."""
    old = failing.step
    if not old.is_check:
        return True
    if step.action != old.action:
        return step.purpose in (old.purpose, "fix")
    # A failure of the whole suite is usually followed by a run of only the tests that failed.
    overlaps = any(a in b or b in a for a in step.targets for b in old.targets)
    return not (step.targets and old.targets) or overlaps
