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


@section("More")
@click.group("inbox")
def command() -> None:
    """Take quick notes, to be filed later by cognify."""


@command.command()
@text_argument("text")
@click.option("--source", help="Who said it, or where it was seen.")
@repository_option
@remote_command
def add(remote: Remote, **fields: object) -> Output:
    """Put a note in the inbox. A TEXT of - reads standard input."""
    yield f"Noted {remote.in_project('POST /inbox', **fields)['note']['id']}."


@command.command("list")
@limit_option
@repository_option
@remote_command
def list_(remote: Remote, **fields: object) -> Output:
    """List the notes that wait."""
    yield from listing(
        remote.in_project("GET /inbox", **fields),
        "notes",
        {
            "Id": lambda note: note["id"],
            "Date": lambda note: note["createdAt"][:10],
            "Note": lambda note: one_line(note["text"], 100),
        },
    )
