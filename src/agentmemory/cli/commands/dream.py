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

_TITLES = {
    "conflicts": "Likely conflicts",
    "stale": "Possibly stale",
    "duplicates": "Duplicates",
    "faded": "Faded from disuse",
    "sourceless": "Without a source",
    "openLoops": "Open loops",
}
_EXAMPLES = 3


@section("Look after the data")
@click.command("dream")
@project_option
@click.option("--dry-run", is_flag=True, help="Report, and change nothing.")
@click.option(
    "--undo",
    metavar="[RUN]",
    is_flag=False,
    flag_value="",
    help="Undo a run; by default, the latest.",
)
@tenant_option
@json_option
def command(undo: str | None, tenant: str | None, as_json: bool, **fields: Any) -> None:
    """Grade memory's health, and tidy what needs no judgement.

    Merges exact copies and archives faded memories. The server does the same once a day.
    """
    if undo is None:
        request("POST /dream", fields, _show_report, tenant=tenant, as_json=as_json)
    elif any(fields.values()):
        raise click.UsageError("--undo takes neither --project nor --dry-run.")
    else:
        request("POST /dream/undo", {"id": undo}, _show_undo, tenant=tenant, as_json=as_json)


def _show_report(reply: Reply) -> None:
    say(f"Grade {reply['grade']} ({reply['score']} of 100). Memories: {reply['memories']}.\n")
    for check in reply["checks"]:
        say(f"{_TITLES[check['name']]}: {check['count']}")
        for example in check["examples"][:_EXAMPLES]:
            say(f"  {example['text']} [{' '.join(example['ids'])}]")
        if check["count"]:
            say(f"  > {check['remedy']}")
    actions = [change["action"] for change in reply["changes"]]
    merged, archived = actions.count("merged"), actions.count("archived")
    if not actions:
        say("\nNothing to change.")
    elif reply["dryRun"]:
        say(f"\nWould merge {merged} and archive {archived}.")
    else:
        say(f"\nMerged {merged} and archived {archived}.")
        say(f"To take that back: agentmemory dream --undo {reply['dreamId']}")


def _show_undo(reply: Reply) -> None:
    say(f"Undid {reply['dreamId']}. Memories put back: {len(reply['undone'])}.")
    if reply["skipped"]:
        say(f"Left alone, as changed or forgotten since: {reply['skipped']}.")
