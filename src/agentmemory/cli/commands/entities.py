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
@click.group("entities")
def command() -> None:
    """Condense entities' pages, and link memories to them."""


@command.command()
@click.argument("entity", required=False)
@click.option("--max-length", default=500, show_default=True, help="In characters.")
@repository_option
@remote_command
def summarize(remote: Remote, max_length: int, entity: str | None) -> Output:
    """Condense an entity's page, or every bloated one. Nothing is changed."""
    reply = remote.in_project("GET /entities/summaries", entity=entity, maxLength=max_length)
    for each in reply["summaries"]:
        yield f"{each['entity']['name']} ({len(each['ids'])} of {each['records']} records)"
        yield from (f"  {line}" for line in each["text"].splitlines())
    if not reply["summaries"]:
        yield f"Nothing names {entity}." if entity else "No page is bloated."


@command.command("suggest-links")
@limit_option
@repository_option
@remote_command
def suggest_links(remote: Remote, **fields: object) -> Output:
    """List memories that name an entity with no link."""
    yield from listing(
        remote.in_project("GET /links/suggestions", **fields),
        "suggestions",
        {
            "Memory": lambda each: each["memoryId"],
            "Entity": lambda each: each["entity"],
            "Text": lambda each: one_line(each["text"], 100),
        },
    )


@command.command()
@click.argument("memory_id", metavar="ID")
@click.argument("entity")
@remote_command
def link(remote: Remote, **fields: object) -> Output:
    """Make a name in a memory a [[wiki-link]]."""
    yield one_line(remote.call("POST /links", **fields)["memory"]["content"], 300)
