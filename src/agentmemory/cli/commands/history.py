from typing import Any

import click

from agentmemory.cli.common import (
    json_option,
    say,
    say_table,
    section,
    tenant_option,
)
from agentmemory.cli.knowledge_requests import Reply, request
from agentmemory.core.text import one_line


@section("Look after the data")
@click.group("history")
def command() -> None:
    """Name moments, and restore earlier versions."""


@command.command()
@click.argument("name", required=False)
@tenant_option
@json_option
def snapshot(name: str | None, tenant: str | None, as_json: bool) -> None:
    """Give this moment a NAME for `diff` and `restore`. With none, list the names."""

    def show(reply: Reply) -> None:
        snapshots = [reply["snapshot"]] if name else reply["snapshots"]
        say_table(("Name", "Time"), [(each["name"], each["createdAt"]) for each in snapshots])

    route = "POST /snapshots" if name else "GET /snapshots"
    request(route, {"name": name}, show, tenant=tenant, as_json=as_json)


@command.command()
@click.argument("id")
@click.option("--as-of", metavar="TIME", help="A time or a snapshot's name.")
@tenant_option
@json_option
def restore(tenant: str | None, as_json: bool, **fields: Any) -> None:
    """Bring back an earlier version of a memory, lesson or slot.

    By default a replaced memory comes back as it was, and anything else goes back one version.
    """

    def show(reply: Reply) -> None:
        record = reply["record"]
        say(f"Restored as {record['id']}: {one_line(record['content'], 200)}")

    request("POST /versions/restore", fields, show, tenant=tenant, as_json=as_json)
