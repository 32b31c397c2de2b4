import click

from agentmemory.cli.common import section
from agentmemory.cli.remote import Output, Remote, listing, remote_command


@section("More")
@click.group("categories")
def command() -> None:
    """Define your own categories of memories."""


@command.command("set")
@click.argument("name")
@click.argument("description", required=False)
@click.option("--type", metavar="TYPE", help="The type of its memories, such as task.")
@remote_command
def set_(remote: Remote, **fields: object) -> Output:
    """Define a category. A new memory that has two words of its DESCRIPTION is put in it."""
    yield f"Defined {remote.call('POST /categories', **fields)['category']['name']}."


@command.command("list")
@remote_command
def list_(remote: Remote) -> Output:
    """List the categories."""
    yield from listing(
        remote.call("GET /categories"),
        "categories",
        {
            "Name": lambda each: each["name"],
            "Memories": lambda each: each["memories"],
            "Type": lambda each: each.get("type", ""),
            "Description": lambda each: each.get("description", ""),
        },
    )


@command.command()
@click.argument("name")
@remote_command
def remove(remote: Remote, **fields: object) -> Output:
    """Remove a definition. Its memories stay."""
    yield f"Removed {remote.call('POST /categories/remove', **fields)['removed']}."
