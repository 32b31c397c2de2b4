from collections.abc import Mapping
from typing import Any

import click

from agentmemory.cli.common import json_option, say, say_json, say_table, section


@section("Look after the data")
@click.group("token")
def command() -> None:
    """Create, list and revoke per-tenant tokens."""


@command.command()
@click.option("--tenant", default="default", show_default=True, help="The tenant it can use.")
@click.option("--read-only", is_flag=True, help="Refuse every write.")
@click.option("--holder", metavar="NAME", help="The person who uses it: its records' author.")
@click.option("--label", help="A note on it, such as the machine it is for.")
@json_option
def create(
    tenant: str, read_only: bool, holder: str | None, label: str | None, as_json: bool
) -> None:
    """Create a token and print it, once. Clients use it as their AGENTMEMORY_SECRET."""
    from agentmemory.common.home import environment

    fields = {"tenant": tenant, "readOnly": read_only, "holder": holder, "label": label}
    reply = _call("POST /tokens", fields)
    if as_json:
        say_json(reply)
    else:
        say(reply["token"])
        whose = f"{reply['holder']} in {tenant}" if "holder" in reply else tenant
        say(f"Created {reply['id']} for {whose}. It cannot be shown again.", err=True)
    if "AGENTMEMORY_SECRET" not in environment():
        say("Set AGENTMEMORY_SECRET on the server: without it, no token is needed.", err=True)


@command.command("list")
@json_option
def list_tokens(as_json: bool) -> None:
    """List tokens, without their values."""
    reply = _call("GET /tokens", {})
    if as_json:
        say_json(reply)
        return
    rows = [
        (
            token["id"],
            token["tenant"],
            "read" if token["readOnly"] else "read and write",
            token["createdAt"][:10],
            token.get("label", ""),
            token.get("holder", ""),
        )
        for token in reply["tokens"]
    ]
    if rows:
        say_table(("Id", "Tenant", "Access", "Created", "Label", "Holder"), rows)
    else:
        say("No tokens.")


@command.command()
@click.argument("token_id", metavar="ID")
def revoke(token_id: str) -> None:
    """Revoke a token by its id or its value."""
    say(f"Revoked {_call('POST /tokens/revoke', {'id': token_id})['id']}.")


def _call(route: str, fields: Mapping[str, object]) -> dict[str, Any]:
    from agentmemory.cli.connection import connect
    from agentmemory.common.home import DEFAULT_TENANT

    with connect(DEFAULT_TENANT) as connection:
        return connection.call(route, dict(fields))
