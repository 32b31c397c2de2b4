from datetime import datetime, timedelta
from itertools import groupby
from typing import Any

import click

from agentmemory.cli.common import (
    counted,
    json_option,
    project_option,
    say,
    say_json,
    section,
    tenant_option,
)
from agentmemory.cli.connection import Connection, connect
from agentmemory.common.clock import system_clock, to_iso

_PAGE = 500
_WORTH_A_LINE = 7
_STEPS_SHOWN = 12


@section("Recall")
@click.command("timeline")
@click.option(
    "--days", type=click.IntRange(1, 36500), default=7, show_default=True, help="How far back."
)
@project_option
@tenant_option
@json_option
def command(days: int, project: str | None, tenant: str | None, as_json: bool) -> None:
    """Show recent sessions, day by day.

    Each comes with its requests, failures and commits.
    """
    since = to_iso(system_clock() - timedelta(days=days))
    with connect(tenant) as connection:
        sessions = _sessions(connection, project, since)
    if as_json:
        say_json({"since": since, "sessions": sessions})
        return
    if not sessions:
        say(f"No sessions in the last {counted(days, 'day')}. Try a larger --days.")
    for day, of_day in groupby(sessions, key=lambda each: _local(each["startedAt"]).date()):
        say(f"{day:%A %Y-%m-%d}")
        for session in of_day:
            _show(session)


def _sessions(connection: Connection, project: str | None, since: str) -> list[dict[str, Any]]:
    sessions: list[dict[str, Any]] = []
    wanted = {"project": project, "since": since, "limit": _PAGE}
    while page := connection.call("GET /sessions", {**wanted, "offset": len(sessions)})["sessions"]:
        sessions += page
    for session in sessions:
        latest = {"minImportance": _WORTH_A_LINE, "order": "newest", "limit": _STEPS_SHOWN}
        fields = {"sessionId": session["id"], "project": project, "format": "compact", **latest}
        reply = connection.call("GET /observations", fields)
        session["highlights"] = reply["observations"][::-1]
        session["highlightCount"] = reply["total"]
    return sessions[::-1]


def _show(session: dict[str, Any]) -> None:
    summary = session.get("summary")
    title = summary["title"] if isinstance(summary, dict) else session.get("firstPrompt", "")
    heading = ": ".join(filter(None, [session.get("project"), title]))
    say(f"  {_local(session['startedAt']):%H:%M}  {heading}")
    count = counted(session["observationCount"], "observation")
    say(f"         {count}, {session['status']}, {session['id']}")
    if earlier := session["highlightCount"] - len(session["highlights"]):
        say(f"         … {earlier} earlier")
    for step in session["highlights"]:
        say(f"         {_local(step['timestamp']):%H:%M}  {step['title']}")
    say()


def _local(moment: str) -> datetime:
    return datetime.fromisoformat(moment).astimezone()
