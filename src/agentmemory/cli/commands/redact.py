import click

from agentmemory.cli.common import counted, section, working
from agentmemory.cli.remote import Output, Remote, remote_command


@section("More")
@click.command("redact")
@click.option("--dry-run", is_flag=True, help="Show what would be masked, and change nothing.")
@remote_command
def command(remote: Remote, dry_run: bool) -> Output:
    """Mask the secrets in what is already stored.

    A server does this by itself after an upgrade. It cannot be undone.
    """
    with working("Checking"):
        reply = remote.call("POST /redact", dryRun=dry_run)
    if not reply["masked"]:
        yield "No stored record holds a secret that the rules can find."
        return
    records = counted(reply["masked"], "record")
    yield f"{'Would mask' if dry_run else 'Masked'} secrets in {records}."
    yield from (f"  {record_id}" for record_id in reply["ids"])
    if not (dry_run or reply["bytesCleared"]):
        yield reply.get("bytesNote", "The server is still clearing the bytes from the disk.")
    if reply["copies"]:
        yield f"These copies in the data folder may still hold them: {', '.join(reply['copies'])}."
