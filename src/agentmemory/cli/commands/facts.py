from typing import Any

import click

from agentmemory.cli.common import (
    json_option,
    project_option,
    say,
    say_table,
    section,
    tenant_option,
)
from agentmemory.cli.knowledge_requests import Reply, period, request, statement


@section("Recall")
@click.group("facts")
def command() -> None:
    """List, add and end facts that change over time."""


@command.command("list")
@click.argument("subject", required=False)
@project_option
@click.option("--as-of", metavar="TIME", help="What was true then, such as 2026-03-01.")
@click.option("--known-at", metavar="TIME", help="Use only what had been recorded by then.")
@click.option("--history", is_flag=True, help="Every period, oldest first.")
@tenant_option
@json_option
def list_facts(tenant: str | None, as_json: bool, **fields: Any) -> None:
    """List the facts that hold now, or those about SUBJECT."""

    def show(reply: Reply) -> None:
        rows = [
            (f["subject"], f["predicate"], f["object"], period(f), f.get("project", ""), f["id"])
            for f in reply["facts"]
        ]
        if rows:
            say_table(("Subject", "Predicate", "Object", "Valid", "Project", "Id"), rows)
        if not rows or reply["total"] > len(rows):
            say(f"Showing {len(rows)} of {reply['total']} facts.", err=True)

    request("GET /facts", fields, show, tenant=tenant, as_json=as_json)


@command.command()
@click.argument("subject")
@click.argument("predicate")
@click.argument("object")
@project_option
@click.option("--from", "valid_from", metavar="TIME", help="When it became true; by default, now.")
@click.option("--to", "valid_to", metavar="TIME", help="When it stopped being true.")
@click.option("--many", is_flag=True, help="The predicate can have several values at once.")
@click.option("--source", help="Who said it, or where it was seen.")
@tenant_option
@json_option
def add(tenant: str | None, as_json: bool, **fields: Any) -> None:
    """State a fact, such as `staging port 9090`. With no --project, every project sees it."""

    def show(reply: Reply) -> None:
        say(f"Recorded {reply['fact']['id']}: {statement(reply['fact'])}")
        for fact in reply["closed"]:
            say(f"Closed {statement(fact)}")

    request("POST /facts", fields, show, tenant=tenant, as_json=as_json)


@command.command()
@click.argument("id")
@click.option("--at", "valid_to", metavar="TIME", help="When it stopped; by default, now.")
@tenant_option
@json_option
def end(tenant: str | None, as_json: bool, **fields: Any) -> None:
    """End a fact that has no new value."""

    def show(reply: Reply) -> None:
        say(f"Ended {statement(reply['facts'][0])}")

    request("POST /facts/end", fields, show, tenant=tenant, as_json=as_json)
