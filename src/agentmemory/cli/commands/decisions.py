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


@command.command()
@limit_option
@repository_option
@remote_command
def candidates(remote: Remote, **fields: object) -> Output:
    """List unrecorded decisions, to confirm or dismiss."""
    yield from listing(
        remote.in_project("GET /decisions/candidates", **fields),
        "candidates",
        {
            "Id": lambda each: each["id"],
            "Date": lambda each: each["decidedAt"][:10],
            "Decision": lambda each: each["title"],
        },
    )


@command.command()
@click.argument("id")
@click.option("--title", help="A better wording.")
@click.option("--why", "rationale", help="The rationale. Default: what its source says.")
@click.option("--dismiss", is_flag=True, help="It is no decision: do not offer it again.")
@remote_command
def confirm(remote: Remote, **fields: object) -> Output:
    """Record a candidate as a decision, or dismiss it."""
    reply = remote.call("POST /decisions/confirm", **fields)
    yield f"Recorded {reply['decision']['id']}." if "decision" in reply else "Dismissed."
