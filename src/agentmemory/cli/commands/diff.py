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

_SIGNS = {"added": "+", "changed": "~", "retired": "-"}


@section("Recall")
@click.command("diff")
@click.argument("since", metavar="[FROM]", required=False)
@click.argument("until", metavar="[TO]", required=False)
@project_option
@tenant_option
@json_option
def command(tenant: str | None, as_json: bool, **fields: Any) -> None:
    """Show what was learned, changed and retired between two times.

    FROM and TO are times, such as 2026-03-01, or names from `agentmemory history snapshot`. The
    default is the last 24 hours.
    """
    request("GET /diff", fields, _show, tenant=tenant, as_json=as_json)


def _show(reply: Reply) -> None:
    for change in reply["changes"]:
        text = one_line(change["text"], 300)
        say(f"{_SIGNS[change['change']]} {change['kind']}: {text} [{change['id']}]")
        if "before" in change:
            say(f"    was: {one_line(change['before'], 300)}")
    shown = len(reply["changes"])
    count = f"{shown} of {reply['total']}" if shown < reply["total"] else shown
    say(f"Changes from {reply['from']} to {reply['to']}: {count}.", err=True)
