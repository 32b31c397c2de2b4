"""Decides whether a tool call passed or failed, from the best evidence there is.

That is the exit code, unless a pipe or a `;` hides it; then the runner's own summary. With neither,
the outcome is unknown, which is never taken for a pass.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import Literal

from agentmemory.capture.outcomes.causes import Cause, find_cause
from agentmemory.capture.outcomes.runners import (
    RUNNERS,
    SILENT_ON_SUCCESS,
    Runner,
    captured,
    matches_in,
)
from agentmemory.common.text import head_and_tail
from agentmemory.common.tool_calls import programs, shell
from agentmemory.common.tool_calls.call import ToolCall
from agentmemory.common.tool_calls.step import Step

_SCANNED = 17_000
_LAST_WORDS = 2000
# What any program prints when it gives up.
_GAVE_UP = re.compile(
    r"(?m)^(?:fatal: |error(?:\[\w+\])?: |Traceback \(most recent|panic: |npm (?:ERR!|error) )"
)
_SHELL_REFUSED = re.compile(
    r"(?m)^(?:\S*/)?(?:(?:ba|z|da)?sh|\(eval\)):.*(?:not found|[Nn]o such file|parse error"
    r"|syntax error|no matches found|[Pp]ermission denied)"
    r"|^.{0,200}' is not recognized as "
)
# These drop lines from anywhere, so a summary that got through may not be the only one.
_SELECTS_LINES = re.compile(r"e?grep|rg|awk|sed|head|Select-\w+")
_LABELS_LINES = ("npm", "pnpm", "yarn", "bun", "turbo")
_NO_CAUSE = Cause("", "")


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNKNOWN = "unknown"
    RUNNING = "running"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Outcome:
    status: Status
    evidence: Literal["exit code", "output"] | None = None
    step: Step | None = None
    """The step that failed, where that can be told. Else what the line is for."""
    passed: tuple[Step, ...] = ()
    """The steps known to have passed, which a line that failed may have too."""
    tally: str = ""
    """The runner's closing counts, such as `1 failed, 12 passed`."""
    cause: Cause = _NO_CAUSE
    step_is_certain: bool = True

    @property
    def failed(self) -> bool:
        return self.status is Status.FAILED

    @property
    def finished(self) -> bool:
        return self.status not in (Status.RUNNING, Status.CANCELLED)


@dataclass(frozen=True)
class _Sign:
    """A line in which a runner tells how it went."""

    runner: Runner
    tally: str = ""
    line: str = ""


def outcome_of(call: ToolCall) -> Outcome:
    main = shell.main_step(call.command)
    if call.cancelled or call.running:
        return Outcome(Status.CANCELLED if call.cancelled else Status.RUNNING, step=main)
    code = call.exit_code or (-1 if call.reported_error else call.exit_code)
    output = head_and_tail(call.output, _SCANNED)
    if main is not None:
        return _of_command(call.command, output, code)
    if code:
        return Outcome(Status.FAILED, "exit code", cause=find_cause(output))
    return Outcome(Status.PASSED, "exit code")


# The description and the hint ask about the same call, and the summary and each kind of advice
# about the same session's calls, one after the other.
@lru_cache(maxsize=256)
def _of_command(command: str, output: str, code: int | None) -> Outcome:
    steps, working = shell.steps(command), shell.working_steps(command)
    main = shell.main_step(command)
    output = _without_task_labels(output, working)
    last_program = (steps[-1].action, *steps[-1].filters)[-1]
    answered_no = code == 1 and bool(programs.ANSWERS_NO.fullmatch(last_program))
    if code and not (answered_no and not any(step.exit_shown for step in working)):
        signs = _failure_signs(output)
        if answered_no and not signs and _pass_signs(output):
            return Outcome(Status.UNKNOWN, None, main)  # As after `make test && grep x log`.
        return _failure(list(steps), signs, output, "exit code")
    judged = working or list(steps)
    hidden = [step for step in judged if code != 0 or not step.exit_shown]
    passed = [step for step in judged if step not in hidden]
    checks = [step for step in hidden if step.is_check or step.purpose == "fix"]
    good = _pass_signs(output) if main and (main.is_check or checks) else []
    bad = _failure_signs(output, good) if hidden and working else []
    if not checks:  # Other programs may print a runner's words, as from a log.
        bad = [sign for sign in bad if sign.runner.purpose == "other"]
    if bad or (hidden and _gave_up(output, hidden, good)):
        return _failure(hidden, bad, output, "output")
    passed += [step for step in checks if _is_vouched_for(step, checks, good, output)]
    tally = next((s.tally for s in good if main and s.runner.purpose == main.purpose), "")
    if len(passed) < len(judged):
        return Outcome(Status.UNKNOWN, None, main, tuple(passed), tally if main in passed else "")
    return Outcome(Status.PASSED, "output" if hidden else "exit code", main, tuple(passed), tally)


def _without_task_labels(output: str, steps: list[Step]) -> str:
    """A monorepo's runner starts each line with its package and task, as in `web:test: `."""
    tasks = [re.escape(s.action.split()[-1]) for s in steps if s.words[0] in _LABELS_LINES]
    if not tasks:
        return output
    return re.sub(rf"(?m)^(?!npm )[\w@./-]+[ :](?:{'|'.join(tasks)}):(?: |$)", "", output)


def _pass_signs(output: str) -> list[_Sign]:
    # One of several packages' counts would understate the run.
    return [
        _Sign(runner, captured(found[0]) if len(found) == 1 else "")
        for runner, found in matches_in(output, "passed").items()
    ]


def _failure_signs(output: str, good: list[_Sign] | None = None) -> list[_Sign]:
    """Closing lines first, then single faults, which tests that passed may merely have logged."""
    signs, closings = [], matches_in(output, "failed")
    for runner, found in closings.items():
        tally = next(filter(None, map(captured, reversed(found))), "")
        signs.append(_Sign(runner, tally, output[found[-1].start() :].partition("\n")[0]))
    faulty = set(matches_in(output, "test"))
    if not any(sign.runner.purpose == "test" for sign in good or ()):
        faulty.update(matches_in(output, "problem"))
    return signs + [_Sign(each) for each in RUNNERS if each in faulty and each not in closings]


def _gave_up(output: str, hidden: list[Step], good: list[_Sign]) -> bool:
    """Whether the shell or a program said that it failed, in words that no runner's row has."""
    end = output[-_LAST_WORDS:]
    if not good and _SHELL_REFUSED.search(end):
        return True
    if all(step.only_looks for step in hidden):  # Their output is a file's text, or git's.
        only_git = all(step.words[0] == "git" for step in hidden)
        return only_git and end.strip().rpartition("\n")[2].startswith("fatal: ")
    if any(step.purpose == "test" for step in hidden):
        # A test may log an error and pass, so the line counts only if the tests never started.
        return not good and end.count("\n") < 30 and bool(_GAVE_UP.match(output.lstrip()))
    return bool(_GAVE_UP.search(end))


def _is_vouched_for(step: Step, checks: list[Step], good: list[_Sign], output: str) -> bool:
    if not output.strip():
        unfiltered = set(step.filters) <= {"head", "tail", "tee", "cat"}
        return unfiltered and step.shows_errors and bool(SILENT_ON_SUCCESS.fullmatch(step.action))
    if sum(other.purpose == step.purpose for other in checks) > 1:
        return False
    # `tail` keeps a run's last word. The others may have dropped a failure that came later.
    selected = any(map(_SELECTS_LINES.fullmatch, step.filters))
    fitting = {"test": ("test", "other"), "lint": ("lint", "build", "other")}
    purposes = fitting.get(step.purpose, ("build", "other"))
    return any(
        sign.runner.purpose in purposes and (bool(sign.tally) or not selected) for sign in good
    )


def _failure(
    suspects: list[Step], signs: list[_Sign], output: str, evidence: Literal["exit code", "output"]
) -> Outcome:
    cause = find_cause(output)
    blamed = _blamed(suspects, signs, cause.text)
    step = blamed[-1]
    earlier = suspects[: suspects.index(step)] if len(blamed) == 1 else []
    return Outcome(
        Status.FAILED,
        evidence,
        step,
        # `&&` reached the step that failed, so those before it passed.
        tuple(each for each in earlier if each.exit_shown and not each.only_looks),
        next((sign.tally for sign in signs if sign.tally), ""),
        cause,
        step_is_certain=len(blamed) == 1,
    )


def _blamed(suspects: list[Step], signs: list[_Sign], cause: str) -> list[Step]:
    """Narrow the steps down by each clue that fits some of them."""
    said = " ".join([cause, *(sign.line for sign in signs if sign.runner.purpose == "other")])
    words = set(re.findall(r"[\w:.-]*\w", said)) | set(re.findall(r"\w+", said))
    purposes = {sign.runner.purpose for sign in signs}
    clues: tuple[Callable[[Step], bool], ...] = (
        lambda step: "not found" in cause and step.words[0] in words,
        lambda step: cause.startswith(f"{step.words[0]}: "),
        lambda step: not step.only_looks,
        lambda step: step.action.split()[-1] in words,
        lambda step: step.purpose in purposes - {"other"},
        lambda step: step.is_check and bool(signs),
        lambda step: step.exit_shown,
    )
    for clue in clues:
        suspects = [step for step in suspects if clue(step)] or suspects
    return list({step.action: step for step in suspects}.values())
