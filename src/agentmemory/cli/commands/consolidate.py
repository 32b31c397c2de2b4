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


@section("Look after the data")
@click.command("consolidate")
@project_option
@tenant_option
@json_option
def command(tenant: str | None, as_json: bool, **fields: Any) -> None:
    """Find what recurs across sessions now, not on schedule."""
    request("POST /consolidate", fields, _show, tenant=tenant, as_json=as_json)


def _show(reply: Reply) -> None:
    for record in reply["records"]:
        say(f"{record['project']}: {record['text']} [{record['id']}]")
    if not reply["records"]:
        say("Nothing new recurs across sessions. --project shows what is known of one.", err=True)
    if reply["llmQueued"]:
        say("The server will ask the LLM for more in the background.", err=True)
