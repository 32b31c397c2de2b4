"""`agentmemory search`."""

from typing import Any

import click

from agentmemory.cli.common import (
    json_option,
    project_option,
    say,
    say_json,
    section,
    tenant_option,
)
from agentmemory.cli.connection import connect
from agentmemory.cli.hit_text import hit_lines


@section("Recall")
@click.command("search")
@click.argument("query", nargs=-1, required=True)
@project_option
@click.option("--limit", "-n", default=10, show_default=True, help="The most hits to show.")
@click.option("--type", multiple=True, metavar="TYPE", help="Only this type, such as error.")
@click.option("--file", "files", multiple=True, metavar="PATH", help="Only about this file.")
@click.option("--session", "session_id", metavar="ID", help="Only this session.")
@click.option("--after", metavar="DATE", help="Only from this date or time on.")
@click.option("--before", metavar="DATE", help="Only before this date or time.")
@click.option("--as-of", metavar="WHEN", help="Search memory as of a date, or a snapshot's name.")
@click.option("--stories", default=3, show_default=True, help="How many hits get their story.")
@click.option("--explain", is_flag=True, help="Show why each hit ranks where it does.")
@json_option
@tenant_option
def command(query: tuple[str, ...], as_json: bool, tenant: str | None, **filters: Any) -> None:
    """Search past sessions and saved memories.

    \b
    agentmemory search "push failed no upstream"
    agentmemory search what broke last week --project shop --type error
    """
    fields = {"query": " ".join(query), "format": "full" if as_json else "compact", **filters}
    with connect(tenant) as connection:
        reply = connection.call("POST /search", fields)
    if as_json:
        say_json(reply)
    elif reply["results"]:
        say("\n\n".join(map(hit_lines, reply["results"])))
    else:
        say("Nothing matches.")
    if not as_json and (notice := reply.get("judge", {}).get("notice")):
        say(notice, err=True)
