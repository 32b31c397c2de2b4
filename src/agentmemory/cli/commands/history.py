import click

from agentmemory.cli.common import section
from agentmemory.cli.remote import Output, Remote, Table, remote_command
from agentmemory.common.text import one_line


@section("Look after the data")
@click.group("history")
def command() -> None:
    """Name moments, and restore earlier versions."""


@command.command()
@click.argument("name", required=False)
@remote_command
def snapshot(remote: Remote, name: str | None) -> Output:
    """Give this moment a NAME for `diff` and `restore`. With none, list the names."""
    route = "POST /snapshots" if name else "GET /snapshots"
    reply = remote.call(route, name=name)
    snapshots = [reply["snapshot"]] if name else reply["snapshots"]
    rows = [(each["name"], each["createdAt"]) for each in snapshots]
    yield Table(("Name", "Time"), rows) if rows else "No snapshots."


@command.command()
@click.argument("id")
@click.option("--as-of", metavar="TIME", help="A time or a snapshot's name.")
@remote_command
def restore(remote: Remote, **fields: object) -> Output:
    """Bring back an earlier version of a memory, lesson or slot.

    By default a replaced memory comes back as it was, and anything else goes back one version.
    """
    reply = remote.call("POST /versions/restore", **fields)
    record = reply["record"]
    yield f"Restored as {record['id']}: {one_line(record['content'], 200)}"
