from collections.abc import Iterator
from typing import Any

import click

from agentmemory.cli.common import counted, json_option, say, say_json, section, tenant_option
from agentmemory.cli.worth import status_lines


@section("Get started")
@click.command("status")
@tenant_option
@json_option
@click.pass_context
def command(context: click.Context, tenant: str | None, as_json: bool) -> None:
    """Show whether memory is working, and what it holds.

    Exits with 1 if the database is failing.
    """
    from agentmemory.cli.connection import LocalConnection, connect, health_of

    with connect(tenant) as connection:
        report = health_of(connection)
        report["url"] = None if isinstance(connection, LocalConnection) else connection.url
        report["running"] = report["url"] is not None
        if report["status"] != "critical":
            sessions = connection.call("GET /sessions", {"limit": 1})
            report["latestSession"] = next(iter(sessions["sessions"]), None)
            report["counts"] = {
                "sessions": sessions["total"],
                "observations": connection.call(
                    "GET /observations", {"limit": 0, "includeArchived": True}
                )["total"],
                "memories": connection.call("GET /memories", {"count": True})["latestCount"],
                "lessons": connection.call("GET /lessons", {"limit": 0})["total"],
            }
    if as_json:
        say_json(report)
    else:
        for label, text in _lines(report):
            say(f"{label:<9} {text}")
    context.exit(report["status"] == "critical")


def _lines(report: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if report["running"]:
        yield "Server", f"{report['status']} at {report['url']} (version {report['version']})"
        yield "Viewer", f"{report['url']}/viewer"
    else:
        yield "Server", "not running; start it with `agentmemory serve`"
    yield "Data", f"{report['storage']['path']} ({report['storage']['bytes'] / 1e6:.1f} MB)"
    if "counts" in report:
        yield from _activity(report)
    yield from _outbound(report)
    for problem in report["problems"]:
        yield "Problem", f"{problem['message']} {problem['remedy']}"


def _outbound(report: dict[str, Any]) -> Iterator[tuple[str, str]]:
    from agentmemory.client.transport import is_loopback_url

    is_remote = report["running"] and not is_loopback_url(report["url"])
    if is_remote:
        yield "Sends", f"all captured work and queries to {report['url']}"
    if "destinations" not in report.get("outbound", {}):
        return  # An older server does not say.
    outbound = report["outbound"]
    for each in outbound["destinations"]:
        yield "Sends", f"to {each['host']} for {each['purpose']}: {each['what']}"
    if not (is_remote or outbound["destinations"]):
        yield "Sends", "nothing off this machine"
    if "note" in outbound:
        yield "Note", outbound["note"]


def _activity(report: dict[str, Any]) -> Iterator[tuple[str, str]]:
    def minute(time: str) -> str:
        return f"{time[:16].replace('T', ' ')} UTC"

    yield "Holds", ", ".join(f"{name} {count:,}" for name, count in report["counts"].items())
    if session := report["latestSession"]:
        when = minute(session.get("updatedAt", session["startedAt"]))
        yield "Capture", f"newest session in {session.get('project')}, last active {when}"
    else:
        yield "Capture", "nothing yet; connect an agent with `agentmemory setup`"
    if waiting := report["spool"]["waiting"]:
        yield "Spool", f"{waiting} events wait for the server"
    search, told, backup = report["search"], report["injections"], report["backup"]
    if report["running"]:
        embedded = f", {search['embedded']:,} of {search['records']:,} records embedded"
        yield "Search", search["mode"] + (embedded if search["mode"] == "hybrid" else "")
    yield from status_lines(told)
    yield "Jobs", f"{report['jobs']['pending']} pending, {report['jobs']['failed']} failed"
    if "lastBackupAt" in backup:
        writes = counted(backup["pendingWrites"], "write")
        yield "Backup", f"{minute(backup['lastBackupAt'])}, {writes} since"
    else:
        yield "Backup", "none yet; see `agentmemory backup --help`"
