import click

from agentmemory.cli.common import section
from agentmemory.cli.remote import Output, Remote, limit_option, remote_command, repository_option


@section("Work")
@click.group("decisions")
def command() -> None:
    """Record what was chosen, and why."""


@command.command()
@click.argument("title")
@click.option("--why", "rationale", required=True, help="The rationale.")
@click.option("--instead-of", "alternatives", multiple=True, help="An alternative; repeatable.")
@click.option("--supersedes", metavar="ID", help="A decision that this reverses.")
@repository_option
@remote_command
def add(remote: Remote, **fields: object) -> Output:
    """Record a decision."""
    yield f"Recorded {remote.in_project('POST /decisions', **fields)['decision']['id']}."


@command.command("list")
@click.argument("query", required=False)
@click.option("--all", "include_superseded", is_flag=True, help="Add those that were reversed.")
@limit_option
@repository_option
@remote_command
def list_(remote: Remote, **fields: object) -> Output:
    """List decisions, or search them."""
    reply = remote.in_project("GET /decisions", **fields)
    for each in reply["decisions"]:
        state = " (reversed)" if "supersededBy" in each else ""
        yield f"{each['createdAt'][:10]}  {each['title']}{state} [{each['id']}]"
        yield f"  Why: {each['rationale']}"
        for other in each["alternatives"]:
            yield "  Turned down: " + ": ".join(other.values())
    yield f"{len(reply['decisions'])} of {reply['total']} decisions."
