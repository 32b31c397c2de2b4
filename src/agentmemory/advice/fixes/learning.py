"""Stores the cures that a session shows, and weighs known ones by how they fared."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from agentmemory.advice.fixes.attempts import Attempt
from agentmemory.advice.fixes.records import Fix, Remedy, action_tag, cause_tag
from agentmemory.advice.runs import RULES_VERSION
from agentmemory.capture.observations import all_stored
from agentmemory.capture.projects.names import find_project
from agentmemory.common.paths import relative_path
from agentmemory.common.tool_calls import shell
from agentmemory.common.tool_calls.step import CHECK_FLAGS
from agentmemory.core.extension_points import after_forget
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query
from agentmemory.store.record import Record, short_hash

_MOST_IDS = 200


def learn(call: Call, attempts: Iterable[Attempt]) -> None:
    """One short transaction for each attempt, so that capture never waits for a long session."""
    for attempt in attempts:
        with call.write(durable=False) as transaction:
            runs = (attempt.failure, attempt.ended_in)
            if all_stored(call, [run.observation.id for run in runs]):
                for fix in _known(call, attempt) or _new(call, attempt):
                    if (weighed := _weighed(fix, attempt)) != fix:
                        transaction.put(weighed, minor=bool(fix.worked_in))


def _known(call: Call, attempt: Attempt) -> list[Fix]:
    failure, fingerprint = attempt.failure.observation, attempt.failure.outcome.cause.fingerprint
    query = Query(project=failure.project, include_global=False, tags=[cause_tag(fingerprint)])
    if _cleared_folder(attempt):
        query = replace(query, tags=(), statuses=["clears"])
    elif not fingerprint:  # With no cause in view, each command's failures are a kind of their own.
        query = replace(query, tags=[action_tag(attempt.step.action)])
    shared = call.settings.agent_scope != "isolated"
    return [
        fix
        for fix in call.workspace.store.records.find(Fix, query)
        if fix.cure == attempt.cure
        and (fix.clears or fix.fingerprint == fingerprint)
        and fix.suits(failure.author)
        and (shared or fix.agent_id == failure.agent_id)
    ]


def _new(call: Call, attempt: Attempt) -> list[Fix]:
    failure, success = attempt.failure.observation, attempt.ended_in.observation
    cause, clears = attempt.failure.outcome.cause, _cleared_folder(attempt)
    removes = any(command.startswith("rm ") for command in attempt.cure.first)
    is_fixer = attempt.step.purpose == "lint" and attempt.cure.is_fixer
    if not (attempt.worked and (clears or (not removes and (cause.text or is_fixer)))):
        return []
    fix = Fix(
        id=f"fix_{short_hash(failure.id, attempt.cure.key)}",
        project=failure.project,
        agent_id=failure.agent_id,
        author=failure.author,
        action=attempt.step.action,
        failed_as=_failed_as(attempt),
        error=cause.text,
        fingerprint=cause.fingerprint,
        cure=attempt.cure,
        rule=(attempt.cure.filled(None) or attempt.cure).in_words(),
        rules_version=RULES_VERSION,
        clears=clears,
        steps=[Remedy(observation_id=success.id, command=attempt.command[:400])],
        session_id=failure.session_id,
        observation_ids=[failure.id, success.id],
        created_at=success.timestamp,
        last_worked_at=success.timestamp,
    )
    # It may have been deleted before the project was renamed.
    project = find_project(call, fix.project) if fix.project else None
    as_it_was = [fix, *(fix.changed(project=name) for name in (project.aliases if project else ()))]
    deleted_as = [make(each) for each in as_it_was for make in (_ban_id, _first_release_id)]
    records = call.workspace.store.records
    return [] if any(records.forgotten_at(Fix, each) for each in deleted_as) else [fix]


def _failed_as(attempt: Attempt) -> str | None:
    step = attempt.step
    wrong = [word for word in step.prefix if word in attempt.cure.drop]
    only_checks = sorted(step.flags & CHECK_FLAGS) if step.purpose == "lint" else []
    return " ".join([*wrong, step.action, *only_checks]) if wrong or only_checks else None


def _cleared_folder(attempt: Attempt) -> str | None:
    """The folder that the cure removed. It is what a later failure must name."""
    steps = [step for command in attempt.cure.first for step in shell.steps(command)]
    if len(steps) != 1 or steps[0].action != "rm" or len(steps[0].targets) != 1:
        return None
    [target] = steps[0].targets
    return relative_path(target, attempt.failure.observation.cwd or "").rstrip("/")


def _weighed(fix: Fix, attempt: Attempt) -> Fix:
    failure, run = attempt.failure.observation, attempt.ended_in.observation
    if failure.id not in fix.followed_in:
        fix = fix.changed(followed_in=_with(fix.followed_in, failure.id), unheeded_in=[])
    if attempt.worked:
        return fix.changed(
            worked_in=_with(fix.worked_in, run.id),
            session_ids=_with(fix.session_ids, run.session_id),
            last_worked_at=max(fix.last_worked_at, run.timestamp),
        )
    if attempt.worked is False:
        return fix.changed(failed_in=_with(fix.failed_in, run.id))
    return fix


def _with(ids: list[str], new: str) -> list[str]:
    return ids if new in ids else [*ids, new][-_MOST_IDS:]


def _ban_id(fix: Fix) -> str:
    """The same for this cure of this cause, whichever session it is learned from."""
    cause = fix.clears or fix.fingerprint or fix.action
    return f"fix_{short_hash(fix.project, cause, fix.cure.key if fix.cure else '')}"


def _first_release_id(fix: Fix) -> str:
    """The id under which a user of the first release would have deleted it."""
    steps = shell.steps(fix.steps[0].command or "")
    keys = sorted(" ".join([step.action, *sorted(step.flags)]) for step in steps)
    tag = f"error:{short_hash(fix.action, fix.fingerprint)}"
    return f"fix_{short_hash(fix.project, fix.agent_id, tag, *keys)}"


@after_forget
def _ban_or_learn_again(call: Call, forgotten: Sequence[Record]) -> None:
    """A fix that went alone was deleted on purpose. One that went with its evidence was not."""
    gone = {record.id for record in forgotten}
    with call.write() as transaction:
        for fix in (record for record in forgotten if isinstance(record, Fix)):
            if gone.isdisjoint(fix.entry().sources):
                transaction.mark_forgotten(Fix.kind, _ban_id(fix), call.now)
            else:
                for session_id in set(fix.session_ids) - gone:
                    transaction.enqueue("study_session", session_id)
