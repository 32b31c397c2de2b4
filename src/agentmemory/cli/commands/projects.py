from pathlib import Path

import click

from agentmemory.cli.common import (
    counted,
    json_option,
    one_project_option,
    section,
    tenant_option,
)
from agentmemory.cli.remote import Output, Remote, Reply, Table, remote_command
from agentmemory.cli.scope import project_of
from agentmemory.common.home import environment
from agentmemory.common.tool_calls.exclusions import excluded_paths


@section("Look after the data")
@click.group("projects", invoke_without_command=True)
@tenant_option
@json_option
@click.pass_context
def command(context: click.Context, tenant: str | None, as_json: bool) -> None:
    """List, rename and merge projects; limit capture."""
    given = {"tenant": tenant, "as_json": as_json}
    if context.invoked_subcommand is None:
        context.invoke(list_, **given)
    else:
        context.default_map = {context.invoked_subcommand: given}


@command.command("list")
@remote_command
def list_(remote: Remote) -> Output:
    """List projects, most recently active first."""
    if projects := remote.call("GET /projects")["projects"]:
        yield Table(
            ("Project", "Records", "Last active", "Capture", "Where"), [*map(_row, projects)]
        )
    else:
        yield "No projects yet. `agentmemory setup` connects your agents."


@command.command()
@click.argument("old")
@click.argument("new")
@remote_command
def rename(remote: Remote, old: str, new: str) -> Output:
    """Rename a project.

    Its folders, and clients that send the old name, follow it.
    """
    reply = remote.call("POST /projects/rename", source=old, target=new)
    yield f"Renamed {old} to {new}; {counted(reply['moved'], 'record')} moved."


@command.command()
@click.argument("source")
@click.argument("target")
@remote_command
def merge(remote: Remote, source: str, target: str) -> Output:
    """Move all of SOURCE into TARGET. They cannot be separated again."""
    reply = remote.call("POST /projects/merge", source=source, target=target)
    moved = counted(reply["moved"], "record")
    yield f"Merged {source} into {reply['project']['name']}; {moved} moved."
    for record_id in reply["collisions"]:
        yield f"Both had {record_id}: {target}'s stays current, and the other is in its history."


@command.command()
@click.argument("state", type=click.Choice(["on", "off"]))
@one_project_option
@remote_command
def capture(remote: Remote, state: str, project: str | None) -> Output:
    """Switch a project's capture on or off."""
    yield f"Capture is {state} for {_configure(remote, project, capture=state == 'on')['name']}."


@command.command()
@click.argument("patterns", nargs=-1)
@click.option("--remove", is_flag=True, help="Stop excluding these patterns.")
@one_project_option
@remote_command
def exclude(remote: Remote, patterns: tuple[str, ...], remove: bool, project: str | None) -> Output:
    """Keep the contents of matching files out of memory.

    With no pattern, lists them.

    \b
    Example: agentmemory projects exclude 'customers/' '*.sqlite'
    """
    current = _configure(remote, project)
    if patterns:
        kept = [pattern for pattern in current["excludedPaths"] if pattern not in patterns]
        current = _configure(remote, project, excludedPaths=kept if remove else [*kept, *patterns])
    everywhere = excluded_paths(environment().get("AGENTMEMORY_EXCLUDE_PATHS", ""))
    yield f"Excluded in {current['name']}: {' '.join(current['excludedPaths']) or 'nothing more'}"
    yield f"Excluded everywhere: {' '.join(everywhere)}"


def _configure(remote: Remote, project: str | None, **changes: object) -> Reply:
    if project is None:
        project = project_of(remote.connection, Path.cwd(), register=bool(changes))
    return dict(remote.call("POST /projects/configure", project=project, **changes)["project"])


def _row(project: Reply) -> tuple[object, ...]:
    return (
        project["name"],
        project["records"],
        (project.get("lastActiveAt") or "")[:10],
        "on" if project["capture"] else "off",
        ", ".join(project["remotes"] or project["roots"][:1]),
    )
