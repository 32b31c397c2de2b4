from operator import itemgetter

import click

from agentmemory.cli.common import section
from agentmemory.cli.remote import (
    Output,
    Remote,
    Reply,
    limit_option,
    listing,
    remote_command,
    repository_option,
)

_STATUS = click.Choice(["pending", "active", "blocked", "done", "cancelled"])
_priority = click.option("--priority", type=int, help="Usually 1 to 10; higher comes first.")
_agent = click.option("--agent", required=True, metavar="NAME", help="Who holds the lease.")


@section("Work")
@click.group("actions")
def command() -> None:
    """Track work that outlives a session."""


@command.command("list")
@click.option("--status", type=_STATUS, help="Default: all that are open.")
@click.option("--ready", is_flag=True, help="Only what can start now, most pressing first.")
@limit_option
@repository_option
@remote_command
def list_(remote: Remote, status: str | None, ready: bool, limit: int) -> Output:
    """List open actions."""
    if ready and status:
        raise click.UsageError("Give --ready or --status, not both.")
    if ready:
        reply = remote.in_project("GET /frontier", limit=limit)
        reply = {**reply, "actions": [each["action"] for each in reply["frontier"]]}
    else:
        reply = remote.in_project("GET /actions", status=status, open=True, limit=limit)
    columns = {name.title(): itemgetter(name) for name in ("id", "status", "priority", "title")}
    yield from listing(reply, "actions", {**columns, "Agent": lambda a: a.get("assignedTo", "")})


@command.command()
@click.argument("title")
@click.option("--description", help="What someone needs to know to do it.")
@_priority
@click.option("--requires", multiple=True, metavar="ID", help="Must be done first; repeatable.")
@click.option("--parent", "parent_id", metavar="ID", help="The action that this is a part of.")
@repository_option
@remote_command
def add(remote: Remote, **fields: object) -> Output:
    """Add an action."""
    yield _state(remote.in_project("POST /actions", **fields)["action"])


@command.command()
@click.argument("action_id", metavar="ID")
@click.option("--status", type=_STATUS, help="The new status.")
@click.option("--note", help="Progress, for whoever continues the work.")
@click.option("--result", help="What came of it.")
@click.option("--title", help="A new title.")
@_priority
@remote_command
def update(remote: Remote, **fields: object) -> Output:
    """Change an action, or add a note to it."""
    reply = remote.call("POST /actions/update", **fields)
    yield _state(reply["action"])
    yield from (f"{freed} can start now." for freed in reply["unblocked"])


@command.command()
@click.argument("action_id", metavar="ID")
@remote_command
def show(remote: Remote, action_id: str) -> Output:
    """Print an action with its notes and history."""
    reply = remote.call("GET /actions/get", actionId=action_id)
    action = reply["action"]
    yield _state(action)
    yield from filter(None, [action["description"], action.get("result")])
    yield from (f"Waits for {_state(each)}" for each in reply["blockers"])
    events = [
        (note["createdAt"], note.get("author", "anonymous"), note["text"])
        for note in action.get("notes", [])
    ] + [
        (step["at"], step["by"], f"{name} became {change.get('to') or 'empty'}")
        for step in reply["history"]
        for name, change in step["changes"].items()
    ]
    for at, who, what in sorted(events, key=itemgetter(0)):
        yield f"{at[:10]} {at[11:16]} UTC  {who}: {what}"


@command.command()
@click.argument("action_id", metavar="ID")
@_agent
@click.option("--minutes", type=click.IntRange(1, 60), default=10, help="How long; default 10.")
@remote_command
def claim(remote: Remote, action_id: str, agent: str, minutes: int) -> Output:
    """Take or extend a lease; fails if another agent holds one."""
    fields = {"actionId": action_id, "agentId": agent, "ttlMs": minutes * 60_000}
    lease = remote.call("POST /leases/acquire", **fields)["lease"]
    yield f"{agent} holds {action_id} until {lease['expiresAt'][11:16]} UTC."


@command.command()
@click.argument("action_id", metavar="ID")
@_agent
@click.option("--result", help="Marks the action done, with this result.")
@remote_command
def release(remote: Remote, action_id: str, agent: str, result: str | None) -> Output:
    """Give up a lease."""
    reply = remote.call("POST /leases/release", actionId=action_id, agentId=agent, result=result)
    yield _state(reply["action"])


@command.command()
@click.argument("gate_id", metavar="ID")
@click.option(
    "--status",
    type=click.Choice(["passed", "failed", "cancelled"]),
    default="passed",
    help="Default: passed.",
)
@click.option("--result", help="What came of it.")
@remote_command
def resolve(remote: Remote, **fields: object) -> Output:
    """Open a gate that actions wait at, such as an approval."""
    reply = remote.call("POST /gates/resolve", **fields)
    yield _state(reply["gate"])
    yield from (f"{freed} can start now." for freed in reply["unblocked"])


def _state(action: Reply) -> str:
    return f"{action['id']} ({action['status']}): {action['title']}"
