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
from agentmemory.common.text import one_line


@section("More")
@click.command("figures")
@click.argument("entity", required=False)
@click.option("--type", type=click.Choice(["date", "money", "percent", "quantity"]))
@limit_option
@repository_option
@remote_command
def command(remote: Remote, **fields: object) -> Output:
    """List the numbers and dates that were extracted."""
    yield from listing(
        remote.in_project("GET /figures", **fields),
        "figures",
        {
            "Figure": lambda each: each["text"],
            "Type": lambda each: each["type"],
            "Sentence": lambda each: one_line(each["content"], 120),
            "Source": lambda each: each.get("source", ""),
        },
    )
