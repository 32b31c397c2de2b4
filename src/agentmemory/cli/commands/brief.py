from typing import Any

import click

from agentmemory.cli.common import (
    json_option,
    project_option,
    say,
    section,
    tenant_option,
)
from agentmemory.cli.knowledge_requests import Reply, request, statement


@section("Recall")
@click.command("brief")
@click.argument("entity")
@project_option
@tenant_option
@json_option
def command(tenant: str | None, as_json: bool, **fields: Any) -> None:
    """Show one page on a file, symbol, package, person or topic."""
    request("GET /brief", fields, _show, tenant=tenant, as_json=as_json)


def _show(reply: Reply) -> None:
    parts = {
        "Facts": list(map(statement, reply["facts"])),
        "At other times": list(map(statement, reply["history"])),
        "Mentioned in": [f"{each['text']} [{each['id']}]" for each in reply["backlinks"]],
        "Linked to": [f"{each['name']} ({each['type']})" for each in reply["related"]],
        "Latest edits": [f"{each['timestamp'][:10]} {each['title']}" for each in reply["edits"]],
    }
    entity = reply["entity"]
    if not any(parts.values()):
        say(f"Nothing names {entity['name']}. Try `agentmemory search`.", err=True)
        return
    say(f"{entity['name']} ({entity['type']})")
    for title, lines in parts.items():
        if lines:
            say(f"\n{title}\n" + "\n".join(f"  {line}" for line in lines))
