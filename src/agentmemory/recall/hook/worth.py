"""What advice cost, and how often the agent then did what it suggested."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from pydantic import Field

from agentmemory.advice.fixes.records import Fix
from agentmemory.advice.playbook.api import checks_named_in
from agentmemory.capture.observations import session_observations
from agentmemory.capture.records import Observation, Session, Summary
from agentmemory.common.tool_calls import shell
from agentmemory.core.extension_points import after_summary, health_section
from agentmemory.core.health import HealthSection
from agentmemory.core.inputs import ProjectInput
from agentmemory.core.jobs import job
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.staleness import EDITS
from agentmemory.recall.hook.injections import Injection, Moment
from agentmemory.store.query import Query
from agentmemory.store.slices import slices

_DAYS = 7
# Each kind of advice, in the order shown: its moments, its name, and what following it means.
KINDS: dict[str, tuple[tuple[Moment, ...], str, str | None]] = {
    "note": (("session_start", "compaction"), "Opening notes", "a check was run as named"),
    "subagent": (("subagent_start",), "Subagents' notes", None),
    "prompt": (("prompt",), "At a prompt", "a named file was edited"),
    "failure": (("failure",), "At a failure", "the cure was tried"),
    "file": (("file",), "At a first read", None),
    "rule": (("rule",), "Calls stopped", "the call was not repeated"),
}


class WorthInput(ProjectInput):
    days: int = Field(_DAYS, ge=1, le=30, description="How far back to count.")


@operation("GET /injections/summary", effect="read", filters_by_agent=True)
def injections_summary(call: Call, request: WorthInput) -> Body:
    """Count what the hook told agents, by kind: how often, in how many tokens, and in how many of
    the `judged` cases the agent then `followed` it. A session is judged when it is summarised."""
    query = Query(project=request.project, after=call.now - timedelta(days=request.days))
    return ok(days=request.days, **worth_of(call, query))


@health_section("injections")
def _recent_worth(call: Call) -> HealthSection:
    recent = Query(after=call.now - timedelta(days=_DAYS))
    moments = {group.name: group.count for group in call.records.groups(Injection, "type", recent)}
    return HealthSection({"days": _DAYS, **worth_of(call, recent), "byMoment": moments})


def worth_of(call: Call, query: Query) -> Body:
    """The totals, and a row for each kind that was given. It reads only the catalog's tags."""
    rows: list[Body] = []
    for kind, (moments, title, meaning) in KINDS.items():
        of_kind = replace(query, types=moments)
        if sizes := call.records.tag_counts(Injection, "tokens:", of_kind):
            verdicts = call.records.tag_counts(Injection, "followed:", of_kind)
            rows.append(
                {
                    "kind": kind,
                    "title": title,
                    "count": sum(size.count for size in sizes),
                    "tokens": sum(int(size.name) * size.count for size in sizes),
                    "judged": sum(each.count for each in verdicts),
                    "followed": sum(each.count for each in verdicts if each.name == "yes"),
                    "meaning": meaning,
                }
            )
    totals = {name: sum(row[name] for row in rows) for name in ("count", "tokens")}
    return {**totals, "kinds": rows}


@after_summary
def _after_summary(call: Call, summary: Summary) -> None:
    with call.write(durable=False) as transaction:
        transaction.enqueue(judge_advice.__name__, summary.session_id)


@job()
def judge_advice(call: Call, session_id: str) -> None:
    """Mark what the session was told as followed or not. Only the marks are set under the lock."""
    session = call.records.get(Session, session_id)
    told = call.records.find(Injection, Query(session_id=session_id))
    if session is None or not (unsettled := [each for each in told if not _is_settled(each)]):
        return
    conduct = _Conduct(session, list(session_observations(call, session, latest=3000)))
    verdicts = [(each, _verdict(call, each, conduct)) for each in unsettled]
    changed = [(each.id, new) for each, new in verdicts if new not in (None, each.followed)]
    for part in slices(changed):
        with call.write(durable=False) as transaction:
            for injection_id, followed in part:
                # Read again: its text may have been forgotten, or its call repeated, meanwhile.
                injection = call.records.get(Injection, injection_id)
                if injection and not _is_settled(injection):
                    transaction.put(injection.changed(followed=followed), minor=True)


def _is_settled(injection: Injection) -> bool:
    """Whether the agent did the thing, which nothing later undoes. For a stop, that is a retry."""
    return injection.followed is (injection.moment != "rule")


class _Conduct:
    """What a session did, by the time at which the server heard of it."""

    def __init__(self, session: Session, observations: Sequence[Observation]) -> None:
        self._has_ended = session.status != "active"
        self._timed = [
            ((each.origin and each.origin.captured_at) or each.timestamp, each)
            for each in observations
        ]

    def after(self, injection: Injection) -> list[Observation]:
        return [each for at, each in self._timed if at > injection.created_at]

    def went_on(self, injection: Injection) -> bool:
        return self._has_ended or bool(self.after(injection))


def _verdict(call: Call, injection: Injection, conduct: _Conduct) -> bool | None:
    """None where it suggested nothing, or the agent had no occasion to follow it."""
    if injection.moment == "rule":
        return conduct.went_on(injection) or None
    if injection.moment == "failure":
        fix = call.records.get(Fix, "".join(injection.record_ids[:1]))
        if fix is None or not conduct.went_on(injection):
            return None
        return injection.observation_id in fix.followed_in
    if injection.files:
        later = conduct.after(injection)
        edited = {path for each in later if each.type in EDITS for path in each.files}
        return not edited.isdisjoint(injection.files) if edited else None
    named = _checks_in(checks_named_in(injection.text or ""))
    if not named or injection.subagent:
        return None
    calls = (each.call for each in conduct.after(injection))
    ran = _checks_in([tool_call.command for tool_call in calls if tool_call])
    return not ran.isdisjoint(named) if ran else None


def _checks_in(commands: Sequence[str]) -> set[tuple[str, ...]]:
    """Each check by its wrappers and its name: `pytest` is not `uv run pytest`."""
    steps = (step for command in commands for step in shell.steps(command))
    return {
        (*(word for word in step.prefix if not re.match(r"-|\w+=", word)), step.action)
        for step in steps
        if step.purpose != "other"
    }
