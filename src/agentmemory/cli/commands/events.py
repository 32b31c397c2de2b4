import click

from agentmemory.cli.common import section
from agentmemory.cli.remote import (
    Output,
    Remote,
    limit_option,
    listing,
    remote_command,
    repository_option,
)
from agentmemory.cli.text_argument import text_argument
from agentmemory.common.text import one_line

_importance = click.option("--importance", type=click.Choice(["low", "normal", "high"]))
_entity = click.option("--entity", metavar="NAME", help="Whom or what it concerns.")


@section("More")
@click.group("events")
def command() -> None:
    """Log what happened, and read the log."""


@command.command()
@text_argument("text")
@click.option("--tag", "tags", multiple=True, help="Repeatable.")
@_importance
@_entity
@click.option("--task", help="The task that it was part of.")
@click.option("--decision", help="What was decided in it.")
@click.option("--source", help="Who said it, or where it was seen.")
@click.option("--at", metavar="DATE", help="When it happened. Default: now.")
@repository_option
@remote_command
def add(remote: Remote, **fields: object) -> Output:
    """Log an event."""
    yield f"Logged {remote.in_project('POST /events', **fields)['event']['id']}."


@command.command("list")
@click.option("--tag", help="Only with this tag.")
@_importance
@_entity
@click.option("--after", metavar="DATE", help="Only from this date or time on.")
@click.option("--before", metavar="DATE", help="Only before this date or time.")
@limit_option
@repository_option
@remote_command
def list_(remote: Remote, **fields: object) -> Output:
    """List events, newest first."""
    yield from listing(
        remote.in_project("GET /events", **fields),
        "events",
        {
            "Time (UTC)": lambda event: event["createdAt"][:16].replace("T", " "),
            "Importance": lambda event: event["importance"],
            "Event": lambda event: one_line(event["text"], 100),
            "Tags": lambda event: ", ".join(event["tags"]),
            "Id": lambda event: event["id"],
        },
    )
