import click

from agentmemory.cli.common import section, working
from agentmemory.cli.remote import Output, Remote, remote_command


@section("More")
@click.command("reindex")
@remote_command
def command(remote: Remote) -> Output:
    """Rebuild the indexes from the stored records."""
    with working("Reindexing"):
        reply = remote.call("POST /reindex")
    yield f"Indexed {reply['indexed']} records."
    if skipped := reply["skipped"]:
        yield f"Left {skipped} unreadable rows as they are, such as {reply['skippedKeys'][0]}."
