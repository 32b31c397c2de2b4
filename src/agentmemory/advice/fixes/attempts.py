"""Finds what an agent tried after each failure, and whether that alone made the difference.

An edit or a prompt ends the search: after either, nobody can tell what helped.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from agentmemory.advice.fixes import safety
from agentmemory.advice.fixes.cure import Cure, change_between, change_in_manner, is_offerable
from agentmemory.advice.runs import Act, Run
from agentmemory.capture.outcomes.outcome import Status
from agentmemory.common.paths import relative_path
from agentmemory.common.tool_calls.shell import Step

LOOK_AHEAD = 10
_MOST_COMMANDS = 2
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
                if not safety.is_safe_preparation(step, run.observation.cwd or ""):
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
        is_broad = not step.targets or step.targets >= old.targets or not step.is_check
        if step.action == old.action and step.flags <= old.flags and is_broad and " " in old.action:
            manner = change_in_manner(failure, old, run, step)
            return old, manner if manner == Cure() or step.flags == old.flags else None
    return suspects[-1], None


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
    if len(commands) <= _MOST_COMMANDS and all(commands) and not old.only_looks:
        cure = Cure(first=commands).with_slots(failure.outcome.cause.text)
        yield Attempt(failure, old, cure, " && ".join(commands), last, worked)


def _as_typed(run: Run, step: Step) -> str:
    """The step with paths from the project's top, and a fixer without the files it was given."""
    folder, top = run.folder_of(step), run.observation.cwd or ""
    files = {word for word in step.targets if "/" in word or "." in word[1:]}
    if folder is None or (step.purpose == "fix" and files - {"./..."} and " " not in step.action):
        return ""
    words = [
        relative_path(word, top) if word.startswith(top) and top else word
        for word in step.typed
        if not (step.purpose == "fix" and word.strip("'\"") in files - {"./..."})
    ]
    return (f"cd {folder} && " if folder not in ("", ".") else "") + " ".join(words)
