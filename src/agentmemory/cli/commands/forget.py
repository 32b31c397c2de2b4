from typing import Any

import click

from agentmemory.cli.common import (
    json_option,
    project_option_with,
    say,
    say_json,
    section,
    tenant_option,
)


@section("Look after the data")
@click.command("forget")
@click.argument("ids", nargs=-1)
@click.option("--session", metavar="ID", help="A session, with all it captured.")
@project_option_with("All of a project, or of it within the dates.")
@click.option("--after", metavar="TIME", help="Only records from this ISO date or time on (UTC).")
@click.option("--before", metavar="TIME", help="Only records from before this one.")
@click.option("--dry-run", is_flag=True, help="Show what would go, and change nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before forgetting a project or range.")
@tenant_option
@json_option
def command(
    ids: tuple[str, ...],
    session: str | None,
    project: str | None,
    after: str | None,
    before: str | None,
    dry_run: bool,
    yes: bool,
    tenant: str | None,
    as_json: bool,
) -> None:
    """Erase records, a session, a project or a date range.

    Their earlier versions and everything derived from them go too. This cannot be undone.
    """
    from agentmemory.cli.connection import LocalConnection, connect

    if not (ids or session or project or after or before):
        raise click.UsageError("Give ids, --session, --project, --after or --before.")
    fields = {"ids": ids or None, "sessionId": session, "project": project}
    fields |= {"after": after, "before": before}
    with connect(tenant) as connection:
        if not (ids or session or dry_run or yes):
            preview = connection.call("POST /forget", {**fields, "dryRun": True})
            if preview["matched"] or preview["trimmed"]:
                question = f"Forget {_counted(preview)}? (--yes skips this question)"
                click.confirm(question, abort=True, err=True)
        reply = connection.call("POST /forget", {**fields, "dryRun": dry_run})
    if as_json:
        say_json(reply)
    elif reply["matched"] or reply["trimmed"]:
        say(f"{'Would forget' if dry_run else 'Forgot'} {_counted(reply)}.")
        if "bytesNote" in reply:
            say(reply["bytesNote"])
        elif not (dry_run or reply["bytesCleared"]) and not isinstance(connection, LocalConnection):
            say("The server is still clearing the bytes from the disk.")
        if copies := reply.get("copies"):
            say(f"These copies in the data folder may still hold it: {', '.join(copies)}.")
    if reply["notFound"]:
        raise click.ClickException(f"No record has the id {', '.join(reply['notFound'])}.")
    if not (reply["matched"] or reply["trimmed"]):
        raise click.ClickException("Nothing matched, so nothing was forgotten.")


def _counted(reply: dict[str, Any]) -> str:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{kind.replace('_', ' ')} × {count}" for kind, count in counts.items())

    derived = f" and, derived from that, {listed(reply['derived'])}" if reply["derived"] else ""
    if not reply["matched"]:
        return f"part of {listed(reply['trimmed'])}"
    trimmed = f", and part of {listed(reply['trimmed'])}" if reply["trimmed"] else ""
    return listed(reply["matched"]) + derived + trimmed
