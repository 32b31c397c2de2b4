from typing import Any

import click

from agentmemory.cli.common import (
    json_option,
    project_option,
    say,
    section,
    tenant_option,
)
from agentmemory.cli.knowledge_requests import Reply, request
from agentmemory.core.text import one_line


@section("Look after the data")
@click.group("review")
def command() -> None:
    """Settle conflicts, confirm, pin and consolidate memories."""


@command.command("list")
@project_option
@tenant_option
@json_option
def list_queue(tenant: str | None, as_json: bool, **fields: Any) -> None:
    """List conflicts, possibly stale memories and recommended tiers. Changes nothing."""

    def show(reply: Reply) -> None:
        for conflict in reply["conflicts"]:
            _say_finding(f"Conflict. {conflict['reason']}", *conflict["memories"])
        for memory in reply["stale"]:
            files, day = ", ".join(memory["stale"]["files"]), memory["stale"]["since"][:10]
            _say_finding(f"Possibly stale: {files} edited {day}.", memory)
        for move in reply["tiers"]:
            _say_finding(f"Move to {move['tier']}? {move['reason']}", move["memory"])
        say(f"To review: {sum(reply['totals'].values())}.", err=True)

    request("GET /review", fields, show, tenant=tenant, as_json=as_json)


@command.command()
@click.argument("ids", nargs=2, metavar="ID ID")
@click.option(
    "--strategy", type=click.Choice(["newest", "confidence", "keep-both"]), help="How to choose."
)
@click.option("--keep", metavar="ID", help="Instead of a strategy, the one that is right.")
@tenant_option
@json_option
def resolve(tenant: str | None, as_json: bool, **fields: Any) -> None:
    """Settle a conflict between two memories."""

    def show(reply: Reply) -> None:
        say(f"Kept {' and '.join(reply['kept'])}.")
        for memory_id in reply["retired"]:
            say(f"To bring the other back: agentmemory history restore {memory_id}")

    request("POST /conflicts/resolve", fields, show, tenant=tenant, as_json=as_json)


@command.command("set")
@click.argument("id")
@click.option(
    "--tier",
    type=click.Choice(["core", "recall", "archival"]),
    help="core pins it in every context; archival leaves it to search.",
)
@click.option(
    "--confidence",
    type=click.Choice(["verified", "experimental", "hypothesis"]),
    help="How sure it is.",
)
@click.option("--confirm", is_flag=True, help="It is still true: clear the stale mark.")
@click.option("--source", help="Who said it, or where it was seen.")
@click.option("--when", help="When it applies.")
@click.option("--when-not", help="When it does not apply.")
@tenant_option
@json_option
def set_fields(tenant: str | None, as_json: bool, **fields: Any) -> None:
    """Change a memory's tier, confidence, source or conditions."""

    def show(reply: Reply) -> None:
        _say_finding(f"Updated; its tier is {reply['memory']['tier']}.", reply["memory"])

    request("POST /memories/update", fields, show, tenant=tenant, as_json=as_json)


@command.command()
@project_option
@tenant_option
@json_option
def consolidate(tenant: str | None, as_json: bool, **fields: Any) -> None:
    """Find what recurs across sessions now, not on schedule."""

    def show(reply: Reply) -> None:
        for record in reply["records"]:
            say(f"{record['project']}: {record['text']} [{record['id']}]")
        if not reply["records"]:
            say("Nothing new recurs across sessions. --project shows all of one.", err=True)
        if reply["llmQueued"]:
            say("The server will ask the LLM for more in the background.", err=True)

    request("POST /consolidate", fields, show, tenant=tenant, as_json=as_json)


def _say_finding(title: str, *memories: Reply) -> None:
    say(title)
    for memory in memories:
        say(f"  {memory['id']}  {memory['createdAt'][:10]}  {one_line(memory['content'], 160)}")
