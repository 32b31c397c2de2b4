"""Finds what an agent tried after each failure, and whether that alone made the difference.

An edit, a prompt or work out of view ends the search: after those, nobody can tell what helped.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile

from agentmemory.advice.fixes import safety
from agentmemory.advice.fixes.cure import Cure, change_between, change_in_manner, is_offerable
from agentmemory.advice.runs import Act, Run
from agentmemory.capture.outcomes.causes import UNFORMATTED, all_problems
from agentmemory.capture.outcomes.outcome import Status
from agentmemory.common.paths import relative_path
from agentmemory.common.tool_calls import programs, shell
from agentmemory.common.tool_calls.step import Step

LOOK_AHEAD = 10
_MOST_COMMANDS = 2
# A check is no easier to pass without these.
_EASE_NOTHING = programs.PICKS_TESTS | {"-x", "-q", "-s", "-v", "-vv", "--", "--tb", "--nocapture"}
_KEEPS_ALL_OR_AN_END = {"head", "tail", "tee", "cat"}


@dataclass(frozen=True)
class Attempt:
    failure: Run
    step: Step
    """The step that had failed."""
    cure: Cure
    command: str
    """The cure as it was run."""
    ended_in: Run
    worked: bool | None
    """None if the agent went on without showing whether it had."""


def attempts_in(acts: Sequence[Act]) -> Iterator[Attempt]:
    for place, act in enumerate(acts):
        if isinstance(act, Run) and act.outcome.failed:
            later = takewhile(lambda each: isinstance(each, Run), islice(acts, place + 1, None))
            runs = [each for each in islice(later, LOOK_AHEAD) if isinstance(each, Run)]
            yield from _attempts_after(act, runs)


def suspects_of(failure: Run) -> list[Step]:
    outcome = failure.outcome
    return [outcome.step] if outcome.step and outcome.step_is_certain else list(failure.steps)


def _attempts_after(failure: Run, later: list[Run]) -> Iterator[Attempt]:
    prepared: list[tuple[Run, Step]] = []
    suspects = suspects_of(failure)
    for run in later:
        for step in run.steps:
            old, change = _as_retry(failure, suspects, run, step)
            if change is None:
                if _is_harmless(step):
                    continue
                top = run.observation.cwd or ""
                if not safety.is_safe_preparation(step, top, failure.call.output):
                    return  # It may have been this, which cannot be offered.
                if not (run.outcome.failed and step not in run.outcome.passed) or _fixes(step, old):
                    prepared.append((run, step))
                if not _fixes(step, old):
                    continue
            worked = _is_cured(failure, run, step)
            if change not in (None, Cure()):
                # With both a preparation and a change, neither gets the credit.
                if change and not prepared and is_offerable(change, old):
                    yield Attempt(failure, old, change, " ".join(step.typed), run, worked)
            elif prepared:
                yield from _preparation(failure, old, prepared, run, worked)
            if worked is not False:
                return
            prepared = []
    if prepared:
        yield from _preparation(failure, suspects[-1], prepared, prepared[-1][0], None)


def _as_retry(failure: Run, suspects: list[Step], run: Run, step: Step) -> tuple[Step, Cure | None]:
    """The failed step that this one repeats, and how it differs. No cure if it repeats none."""
    for old in suspects:
        if step.purpose == "fix" and old.purpose != "fix":
            continue
        if (change := change_between(failure, old, run, step)) is not None:
            return old, change
        # A commit with another message, or a check on all that the failed one covered.
        is_broad = _covers(step, old, failure) if step.is_check else " " in old.action
        is_alike = (step.action, step.tasks, step.settings) == (old.action, old.tasks, old.settings)
        if is_alike and step.flags <= old.flags and is_broad:
            manner = change_in_manner(failure, old, run, step)
            return old, manner if manner == Cure() or step.flags == old.flags else None
    return suspects[-1], None


def _covers(step: Step, old: Step, failure: Run) -> bool:
    """Whether this run of a check would meet the fault that the old one met."""
    cause = failure.outcome.cause
    at_fault = " ".join([cause.file, *cause.tests])
    is_wider = bool(old.targets) and step.targets >= old.targets
    is_as_strict = old.flags - step.flags <= _EASE_NOTHING
    return is_as_strict and (is_wider or all(target in at_fault for target in step.targets))


def _is_harmless(step: Step) -> bool:
    return step.only_looks or step.purpose in ("test", "lint") or step.action == "git add"


def _fixes(step: Step, failed: Step) -> bool:
    """Whether it is the failed check's own fixing form, which passes only if the check would."""
    is_same_tool = step.action.startswith(failed.action) and failed.purpose == "lint"
    return step.purpose == "fix" and is_same_tool


def _is_cured(failure: Run, retry: Run, step: Step) -> bool | None:
    before, after = failure.outcome.cause, retry.outcome.cause
    if step in retry.outcome.passed:
        return True
    if retry.outcome.failed and before.fingerprint == after.fingerprint:
        return False
    # It did not pass. It was still cured if its old error would be in view, and is not.
    whole = not step.filters or (
        failure.never_started and set(step.filters) <= _KEEPS_ALL_OR_AN_END
    )
    if not (before.text and whole and retry.call.output.strip()):
        return None
    if before.text == UNFORMATTED and before.fingerprint in all_problems(retry.call.output):
        return False
    if before.text.rstrip("…")[:120] in " ".join(retry.call.output.split()):
        return False
    if retry.outcome.status is Status.UNKNOWN:
        return failure.never_started or None
    # Another refusal to start may only have come earlier.
    return (step == retry.outcome.step and not retry.never_started) or None


def _preparation(
    failure: Run, old: Step, prepared: list[tuple[Run, Step]], last: Run, worked: bool | None
) -> Iterator[Attempt]:
    # A build beside another preparation is only the agent checking its work.
    steps = [pair for pair in prepared if pair[1].purpose != "build"] or prepared
    commands = list(dict.fromkeys(_as_typed(run, step) for run, step in steps))
    if old.words[0] != "git" and any(step.action == "git fetch" for _, step in steps):
        return  # Agents fetch all the time, and it can only help git.
    if failure.outcome.cause.tests and all(step.purpose == "fix" for _, step in steps):
        return  # Formatting mends no test, so that one passes and fails by chance.
    if len(commands) <= _MOST_COMMANDS and all(commands) and not old.only_looks:
        cure = Cure(first=commands).with_slots(failure.outcome.cause.text)
        yield Attempt(failure, old, cure, " && ".join(commands), last, worked)


def _as_typed(run: Run, step: Step) -> str:
    """The step with paths from the project's top, and a fixer without the files it was given."""
    folder, top = run.folder_of(step), run.observation.cwd or ""
    if folder is None:
        return ""
    kept = list(step.typed[: step.name_ends])
    for before, word in pairwise(step.typed[step.name_ends - 1 :]):
        is_value = word[0] == "-" or programs.LEADING_OPTION.fullmatch(before)
        is_file = word != "./..." and ("/" in word or "." in word[1:])
        if step.purpose != "fix" or is_value or not is_file:
            kept.append(word)
    tool = step.action.split()[-1]
    needs_files = programs.FORMATTER.fullmatch(tool) or programs.LINTER.fullmatch(tool)
    if len(kept) < len(step.typed) and needs_files:
        kept.append("…")
    here = top if folder in ("", ".") else f"{top}/{folder}"
    words = [relative_path(word, here) if top and word.startswith(top) else word for word in kept]
    return shell.line_of("" if folder == "." else folder, (), words)
