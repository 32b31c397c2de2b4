import click

from agentmemory.cli.common import project_option, section
from agentmemory.cli.remote import Output, Remark, Remote, remote_command
from agentmemory.common.text import one_line

_SIGNS = {"added": "+", "changed": "~", "retired": "-"}


@section("More")
@click.command("diff")
@click.argument("since", metavar="[FROM]", required=False)
@click.argument("until", metavar="[TO]", required=False)
@project_option
@remote_command
def command(remote: Remote, **fields: object) -> Output:
    """Show what was learned, changed and retired between two times.

    FROM and TO are times, such as 2026-03-01, or names from `agentmemory history snapshot`. The
    default is the last 24 hours.
    """
    reply = remote.call("GET /diff", **fields)
    for change in reply["changes"]:
        text = one_line(change["text"], 300)
        yield f"{_SIGNS[change['change']]} {change['kind']}: {text} [{change['id']}]"
        if "before" in change:
            yield f"    was: {one_line(change['before'], 300)}"
    shown = len(reply["changes"])
    count = f"{shown} of {reply['total']}" if shown < reply["total"] else shown
    yield Remark(f"Changes from {reply['from']} to {reply['to']}: {count}.")
