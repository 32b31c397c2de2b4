"""The figures on the dashboard: what is stored, who captured last, and activity by day."""

from dataclasses import replace
from datetime import datetime, timedelta, timezone

from pydantic import Field

from agentmemory.capture.records import Observation, Session
from agentmemory.common.clock import to_iso
from agentmemory.core.inputs import ProjectInput
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.query import SEARCHABLE, Query
from agentmemory.store.record import KINDS

_DAYS = 30
_DAY = timedelta(days=1)


class OverviewInput(ProjectInput):
    utc_offset: int = Field(
        0, ge=-1080, le=1080, description="Minutes east of UTC, which decides where days begin."
    )


@operation("GET /overview", effect="read", filters_by_agent=True)
def overview(call: Call, request: OverviewInput) -> Body:
    """Count records by kind, give each coding agent's last capture, and count observations for
    each of 30 days: up to today, or up to the last active day if that is longer ago."""
    scope = Query(project=request.project, states=SEARCHABLE)
    return ok(
        counts={
            name: call.records.count(kind, scope) for name, kind in KINDS.items() if kind.portable
        },
        agents=_agents(call, scope),
        activity=_activity(call, scope, timezone(timedelta(minutes=request.utc_offset))),
    )


def _agents(call: Call, scope: Query) -> list[Body]:
    """Read from the sessions, which are far fewer than their observations."""
    agents = []
    for group in call.records.groups(Session, "type", scope):
        named = replace(scope, types=[group.name], order="highest")
        latest = call.records.first(Session, named) if group.name else _unnamed(call, scope)
        agents.append(
            {
                "source": group.name,
                "sessions": group.count,
                "lastCaptureAt": to_iso(latest.last_active if latest else group.latest),
            }
        )
    return sorted(agents, key=lambda agent: str(agent["lastCaptureAt"]), reverse=True)


def _unnamed(call: Call, scope: Query) -> Session | None:
    """The latest session of a client that does not say which agent it is."""
    sessions = call.records.stream(Session, replace(scope, order="highest"))
    return next((session for session in sessions if not session.source), None)


def _activity(call: Call, scope: Query, zone: timezone) -> list[Body]:
    def midnight(moment: datetime) -> datetime:
        return moment.astimezone(zone).replace(hour=0, minute=0, second=0, microsecond=0)

    last_day = midnight(call.now)
    newest = call.records.first(Observation, scope)
    if newest and newest.timestamp < last_day - (_DAYS - 1) * _DAY:
        last_day = midnight(newest.timestamp)
    days = []
    for age in reversed(range(_DAYS)):
        start = last_day - age * _DAY
        within = replace(scope, after=start, before=start + _DAY)
        observations = call.records.count(Observation, within)
        errors = observations and call.records.count(Observation, replace(within, types=["error"]))
        days.append(
            {
                "day": start.date().isoformat(),
                "observations": observations,
                "errors": errors,
            }
        )
    return days
