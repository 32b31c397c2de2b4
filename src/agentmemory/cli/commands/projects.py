from pathlib import Path
from typing import Any

import click

from agentmemory.agents.exclusions import excluded_paths
from agentmemory.cli.common import (
    json_option,
    project_option,
    say,
    say_json,
    say_table,
    section,
    tenant_option,
)
from agentmemory.cli.connection import Connection, connect
from agentmemory.cli.scope import project_of
from agentmemory.home import environment


@section("Look after the data")
@click.group("projects", invoke_without_command=True)
@json_option
@tenant_option
@click.pass_context
def command(context: click.Context, as_json: bool, tenant: str | None) -> None:
    """List, rename and merge projects; limit capture."""
    context.obj = tenant
    if context.invoked_subcommand is None:
        context.invoke(list_, as_json=as_json)


@command.command("list")
@json_option
@click.pass_obj
def list_(tenant: str | None, as_json: bool) -> None:
    """List projects, most recently active first."""
    with connect(tenant) as connection:
        projects = connection.call("GET /projects")["projects"]
    if as_json:
        say_json({"projects": projects})
    elif not projects:
        say("No projects yet. `agentmemory setup` connects your agents.")
    else:
        say_table(("Project", "Records", "Last active", "Capture", "Where"), map(_row, projects))


@command.command()
@click.argument("old")
@click.argument("new")
@click.pass_obj
def rename(tenant: str | None, old: str, new: str) -> None:
    """Rename a project. Its folders, and clients that send the old name, follow it."""
    with connect(tenant) as connection:
        reply = connection.call("POST /projects/rename", {"source": old, "target": new})
    say(f"Renamed {old} to {new}; {reply['moved']} records moved.")


@command.command()
@click.argument("source")
@click.argument("target")
@click.pass_obj
def merge(tenant: str | None, source: str, target: str) -> None:
    """Move all of SOURCE into TARGET. They cannot be separated again."""
    with connect(tenant) as connection:
        reply = connection.call("POST /projects/merge", {"source": source, "target": target})
    say(f"Merged {source} into {reply['project']['name']}; {reply['moved']} records moved.")
    for record_id in reply["collisions"]:
        say(f"Both had {record_id}: {target}'s stays current, and the other is in its history.")


@command.command()
@click.argument("state", type=click.Choice(["on", "off"]))
@project_option
@click.pass_obj
def capture(tenant: str | None, state: str, project: str | None) -> None:
    """Switch capture on or off, by default for this folder's project."""
    with connect(tenant) as connection:
        changed = _configure(connection, project, capture=state == "on")
    say(f"Capture is {state} for {changed['name']}.")


@command.command()
@click.argument("patterns", nargs=-1)
@click.option("--remove", is_flag=True, help="Stop excluding these patterns.")
@project_option
@click.pass_obj
def exclude(
    tenant: str | None, patterns: tuple[str, ...], remove: bool, project: str | None
) -> None:
    """Keep the contents of matching files out of a project's memory. With no pattern, list them.

    \b
    Example: agentmemory projects exclude 'customers/' '*.sqlite'
    """
    with connect(tenant) as connection:
        current = _configure(connection, project)
        if patterns:
            kept = [pattern for pattern in current["excludedPaths"] if pattern not in patterns]
            wanted = kept if remove else [*kept, *patterns]
            current = _configure(connection, project, excludedPaths=wanted)
    everywhere = excluded_paths(environment().get("AGENTMEMORY_EXCLUDE_PATHS", ""))
    say(f"Excluded in {current['name']}: {' '.join(current['excludedPaths']) or 'nothing more'}")
    say(f"Excluded everywhere: {' '.join(everywhere)}")


def _configure(connection: Connection, project: str | None, **changes: object) -> dict[str, Any]:
    if project is None:
        project = project_of(connection, Path.cwd(), register=bool(changes))
    return dict(
        connection.call("POST /projects/configure", {"project": project, **changes})["project"]
    )


def _row(project: dict[str, Any]) -> tuple[object, ...]:
    return (
        project["name"],
        project["records"],
        (project.get("lastActiveAt") or "")[:10],
        "on" if project["capture"] else "off",
        ", ".join(project["remotes"] or project["roots"][:1]),
    )
