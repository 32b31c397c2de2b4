"""Chooses the cure for a failure that was met before, and fits it to the command that failed."""

import re
from dataclasses import dataclass, replace

from agentmemory.advice.fixes import safety
from agentmemory.advice.fixes.attempts import suspects_of
from agentmemory.advice.fixes.cure import Cure
from agentmemory.advice.fixes.records import Fix, action_tag, cause_tag
from agentmemory.advice.runs import Run
from agentmemory.capture.outcomes.causes import all_problems, variable_parts
from agentmemory.common.paths import folder_name
from agentmemory.common.tool_calls import shell
from agentmemory.common.tool_calls.step import Step
from agentmemory.core.budget import as_code, quoted
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query

_LONGEST_COMMAND = 240
# Stack traces and build logs name these folders whatever went wrong.
_IN_ANY_TRACE = re.compile(r"(?:^|/)(?:node_modules|dist|_?build|target|\.next|te?mp)$")
_ON_FILES = ("cp", "mkdir", "touch", "chmod", "ln")


@dataclass(frozen=True)
class Hint:
    fix: Fix
    text: str


def hint_for(call: Call, failure: Run) -> Hint | None:
    """The best cure that this project knows for this cause, if one fits this command."""
    for fix in _candidates(call, failure):
        cure = fix.cure and fix.cure.filled(failure.outcome.cause.text)
        is_for_them = fix.offered and fix.suits(failure.observation.author)
        if is_for_them and cure and (advice := _fitted(fix, cure, failure)):
            return Hint(fix, f"{_lead(fix, failure)} {advice} {_record(fix)} [{fix.id}]")
    return None


def note_given(call: Call, fix: Fix, session_id: str) -> None:
    """Count the session as one that has not followed the cure, until learning finds that it did."""
    with call.write(durable=False) as transaction:
        current = call.records.get(Fix, fix.id)
        if current and session_id not in current.unheeded_in:
            unheeded = [*current.unheeded_in, session_id]
            transaction.put(current.changed(unheeded_in=unheeded), minor=True)


def _candidates(call: Call, failure: Run) -> list[Fix]:
    scope = Query(project=failure.observation.project, include_global=False, order="highest")
    cause, step = failure.outcome.cause, failure.outcome.step
    clearing = call.records.find(Fix, replace(scope, statuses=["clears"], limit=50))
    found = [fix for fix in clearing if _blames_leftovers(fix, failure)]
    if cause.fingerprint:
        same = call.records.find(Fix, replace(scope, tags=[cause_tag(cause.fingerprint)], limit=20))
        found += [fix for fix in same if not fix.clears]
        if not found and cause.is_in_code:  # A fixer may mend some of the faults, if not the first.
            tags = [cause_tag(each) for each in all_problems(failure.call.output)]
            others = call.records.find(Fix, replace(scope, tags=tags, limit=20))
            found = [fix for fix in others if fix.cure and fix.cure.is_fixer]
    elif step:
        alike = call.records.find(Fix, replace(scope, tags=[action_tag(step.action)], limit=50))
        found += [fix for fix in alike if not (fix.fingerprint or fix.clears)]
    return sorted(found, key=lambda fix: (fix.confidence, fix.last_worked_at), reverse=True)


def _blames_leftovers(fix: Fix, failure: Run) -> bool:
    if f"{fix.clears}/" not in failure.call.output:
        return False
    is_same = bool(fix.fingerprint) and fix.fingerprint == failure.outcome.cause.fingerprint
    return is_same or not _IN_ANY_TRACE.search(fix.clears or "")


def _fitted(fix: Fix, cure: Cure, failure: Run) -> str | None:
    """The cure in words, with the new command where it is short and safe to repeat."""
    if cure.first:
        return f"Cure: {cure.in_words()}." if _can_prepare(fix, cure, failure) else None
    for step in sorted(suspects_of(failure), key=lambda each: each.action != fix.action):
        # A flag or a subfolder suits one command. A wrapper or a variable suits any.
        is_general = not cure.flags and cure.folder in (None, ".")
        if (is_general or step.action == fix.action) and (line := cure.applied(failure, step)):
            shown = line != " ".join(step.typed) and len(line) <= _LONGEST_COMMAND
            shown = shown and safety.is_safe_to_repeat(step) and _stands_alone(step, failure)
            return f"Cure: {cure.in_words()}" + (f": {as_code(line, 400)}." if shown else ".")
    return None


def _stands_alone(step: Step, failure: Run) -> bool:
    """Whether the step means the same on one line, and without the steps around it."""
    is_plain = not re.search(r"[`\n]|\$\{?[a-z]|\[REDACTED", " ".join([*step.setup, *step.typed]))
    return is_plain and not (step.is_fed or step.writes_a_file or "<<" in failure.call.command)


def _can_prepare(fix: Fix, cure: Cure, failure: Run) -> bool:
    steps = [step for command in cure.first for step in shell.steps(command)]
    if {step.words for step in steps} <= {step.words for step in failure.steps}:
        return False  # It has just been run.
    if cure.is_fixer and (failed := failure.outcome.step):
        here = failed.packages or {failure.folder_of(failed)} - {"", ".", None}
        there = {name for step in steps for name in step.packages or {step.folder} - {""}}
        if here and there and here.isdisjoint(there):
            return False  # It would mend another package.
    gone = set(variable_parts(fix.error)) - set(variable_parts(failure.outcome.cause.text))
    if any("/" in name and name in command for name in gone for command in cure.first):
        return False  # It is for the path or the module that the old error named.
    if fix.cure == cure and any(step.action in _ON_FILES for step in steps):
        # The fingerprint ignores which file is missing, and this cure is for one file.
        return _files_in(fix.error) == _files_in(failure.outcome.cause.text)
    return True


def _files_in(error: str) -> list[str]:
    return [folder_name(part) for part in variable_parts(error) if not part[0].isdigit()]


def _lead(fix: Fix, failure: Run) -> str:
    if fix.clears:
        return f"This output names {as_code(fix.clears, 120)}, whose leftovers failed a run before."
    if not fix.fingerprint:
        return f"This output shows no cause, but {as_code(fix.action, 60)} failed like that before."
    if fix.fingerprint != failure.outcome.cause.fingerprint:
        return f"One of these errors, {quoted(fix.error, 120)}, was met before."
    return "This error was met before."


def _record(fix: Fix) -> str:
    worked, tried = len(fix.worked_in), len(fix.worked_in) + len(fix.failed_in)
    times = "once" if tried == 1 else f"{worked} of {tried} times"
    return f"That worked {times}, last on {fix.last_worked_at:%Y-%m-%d}."
