"""Looking back on a day or a week: what went well, what went badly, and what is next."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeGuard

from pydantic import Field

from agentmemory.capture.records import Commit, Observation, Session
from agentmemory.capture.summaries.api import current_summary
from agentmemory.common.clock import to_iso, to_millis
from agentmemory.common.text import one_line
from agentmemory.core.inputs import ProjectInput
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Model, Record, Timestamp
from agentmemory.work.actions.records import Action
from agentmemory.work.decisions.api import decision_list, decision_record
from agentmemory.work.decisions.records import Decision
from agentmemory.work.investigations.records import Investigation
from agentmemory.work.open_loops import find_open_loops, open_loops
from agentmemory.work.verb_tool import verb_tool

_MOST_SHOWN = 30
_MOST_NEXT = 10
# A problem that took this many tries went badly, even though it was fixed.
_MANY_ATTEMPTS = 3

Side = Literal["wentWell", "wentBadly", "decisions"]


class Point(Model):
    kind: str
    id: str
    text: str
    project: str | None = None
    at: Timestamp


@dataclass(frozen=True, slots=True)
class _Period:
    project: str | None
    start: datetime.datetime
    end: datetime.datetime

    def holds(self, moment: datetime.datetime | None) -> TypeGuard[datetime.datetime]:
        return moment is not None and self.start <= moment < self.end


class RetroInput(ProjectInput):
    period: Literal["day", "week"] = Field("day", description="A week is the 7 days up to `date`.")
    date: datetime.date | None = Field(
        None,
        ge=datetime.date(1970, 1, 1),
        le=datetime.date(9000, 1, 1),
        description="Such as 2026-03-02. Defaults to today.",
    )
    utc_offset: int = Field(
        0, ge=-840, le=840, description="Minutes east of UTC, which says when your day starts."
    )


@operation("GET /retro", "POST /retro", effect="read")
def retro(call: Call, request: RetroInput) -> Body:
    """Review a day or a week from its records: what went well, what went badly, what was decided,
    and what is open now."""
    zone = datetime.timezone(datetime.timedelta(minutes=request.utc_offset))
    last_day = request.date or call.now.astimezone(zone).date()
    end = datetime.datetime.combine(last_day, datetime.time(), zone) + datetime.timedelta(1)
    start = end - datetime.timedelta(7 if request.period == "week" else 1)
    period = _Period(request.project, start, end)
    sides: dict[Side, list[Point]] = {"wentWell": [], "wentBadly": [], "decisions": []}
    for source in (_actions, _investigations, _problems, _commits_and_decisions):
        for side, point in source(call, period):
            sides[side].append(point)
    return ok(
        period=request.period,
        firstDay=start.date(),
        lastDay=last_day,
        start=to_iso(start),
        end=to_iso(end),
        sessions=call.records.count(Session, _sessions_in(period)),
        **{side: points[:_MOST_SHOWN] for side, points in sides.items()},
        next=find_open_loops(call, request.project, _MOST_NEXT),
        notShown={side: max(len(points) - _MOST_SHOWN, 0) for side, points in sides.items()},
    )


verb_tool(
    "memory_decision",
    "Record a decision with its rationale and the alternatives, or look back. Use `record` after a "
    "choice that someone may question later, `list` before you reopen one, `retro` to review a day "
    "or week, and `open_loops` to see what is unfinished.",
    {"record": decision_record, "list": decision_list, "retro": retro, "open_loops": open_loops},
)


def _point(record: Record, text: str, at: datetime.datetime) -> Point:
    project = record.entry().project
    return Point(kind=record.kind, id=record.id, text=one_line(text, 300), project=project, at=at)


def _actions(call: Call, period: _Period) -> Iterator[tuple[Side, Point]]:
    closed = Query(project=period.project, statuses=["done", "cancelled"], after=period.start)
    for action in call.records.stream(Action, closed):
        if period.holds(at := action.closed_at or action.updated_at):
            text = f"{action.title} ({action.result})" if action.result else action.title
            if action.status == "done":
                yield "wentWell", _point(action, f"Done: {text}", at)
            else:
                yield "wentBadly", _point(action, f"Dropped: {text}", at)


def _investigations(call: Call, period: _Period) -> Iterator[tuple[Side, Point]]:
    for each in call.records.stream(
        Investigation, Query(project=period.project, after=period.start)
    ):
        symptom = one_line(each.symptom, 120)
        if period.holds(at := each.ended_at):
            if each.status == "resolved":
                yield "wentWell", _point(each, f"Solved: {symptom} ({each.resolution})", at)
            else:
                yield "wentBadly", _point(each, f"Gave up: {symptom} ({each.resolution})", at)
        for hypothesis in each.having("rejected"):
            if period.holds(at := hypothesis.decided_at):
                text = f"Dead end for {symptom}: {hypothesis.text} ({hypothesis.reason})"
                yield "wentBadly", _point(each, text, at)


def _sessions_in(period: _Period) -> Query:
    return Query(project=period.project, before=period.end, min_rank=to_millis(period.start))


def _problems(call: Call, period: _Period) -> Iterator[tuple[Side, Point]]:
    for session in call.records.stream(Session, _sessions_in(period)):
        summary = current_summary(call, session)
        for problem in summary.handover.problems if summary and summary.handover else ():
            failure = call.records.get(Observation, problem.observation_id)
            if (
                not failure
                or not period.holds(failure.timestamp)
                or (problem.routine and problem.fixed)
            ):
                continue
            what, at = f"{problem.action}: {problem.error}", failure.timestamp
            if not problem.fixed:
                yield "wentBadly", _point(failure, f"Left failing: {what}", at)
            elif problem.attempts >= _MANY_ATTEMPTS:
                yield "wentBadly", _point(failure, f"Failed {problem.attempts} times: {what}", at)
            else:
                yield "wentWell", _point(failure, f"Fixed: {what}", at)


def _commits_and_decisions(call: Call, period: _Period) -> Iterator[tuple[Side, Point]]:
    query = Query(project=period.project, after=period.start, before=period.end, states=ALL_STATES)
    for commit in call.records.stream(Commit, query):
        subject = (commit.message or "").strip().partition("\n")[0]
        yield (
            "wentWell",
            _point(commit, f"Committed {commit.short_sha} {subject}", commit.linked_at),
        )
    for decision in call.records.stream(Decision, query):
        text = decision.title + (" (since reversed)" if decision.superseded_by else "")
        yield "decisions", _point(decision, text, decision.created_at)
