import click

from agentmemory.cli.common import section
from agentmemory.cli.remote import Output, Remote, remote_command, repository_option

_agent = click.option("--agent", metavar="NAME", help="An agent's working memory.")
_channel = click.option("--channel", metavar="NAME", help="A channel's shared context.")


@section("Work")
@click.group("handoff")
def command() -> None:
    """Brief a subagent or another tool."""


@command.command()
@click.option("--action", "action_id", metavar="ID", help="The action to hand over.")
@_agent
@_channel
@click.option("--budget", type=int, metavar="TOKENS", help="Default: TOKEN_BUDGET.")
@repository_option
@remote_command
def brief(remote: Remote, **fields: object) -> Output:
    """Print one block of text to put in a prompt."""
    yield remote.in_project("GET /handoff", **fields)["handoff"]


@command.command()
@click.argument("entries", nargs=-1, required=True, metavar="NAME=VALUE...")
@_agent
@_channel
@repository_option
@remote_command
def save(remote: Remote, entries: tuple[str, ...], **whose: object) -> Output:
    """Set entries of a working memory. NAME= with no value removes one."""
    if odd := [entry for entry in entries if "=" not in entry]:
        raise click.UsageError(f"{odd[0]!r} is not of the form NAME=VALUE.")
    values = {name: value or None for name, value in (entry.split("=", 1) for entry in entries)}
    saved = remote.in_project("POST /working-memory", entries=values, **whose)["workingMemory"]
    yield f"The {saved['scope']} {saved['name']} has: {', '.join(saved['entries']) or 'nothing'}."
