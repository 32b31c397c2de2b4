import click

from agentmemory.cli.common import json_option, say, say_json, section, tenant_option


@section("Look after the data")
@click.command("reindex")
@tenant_option
@json_option
def command(tenant: str | None, as_json: bool) -> None:
    """Rebuild the indexes from the stored records."""
    from rich.console import Console

    from agentmemory.cli.connection import connect

    with connect(tenant) as connection, Console(stderr=True).status("Reindexing"):
        reply = connection.call("POST /reindex")
    if as_json:
        say_json(reply)
        return
    say(f"Indexed {reply['indexed']} records.")
    if skipped := reply["skipped"]:
        say(f"Left {skipped} unreadable rows as they are, such as {reply['skippedKeys'][0]}.")
