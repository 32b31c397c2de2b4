import sys
from pathlib import Path

import click

from agentmemory.cli.common import section
from agentmemory.common.home import environment
from agentmemory.common.project_identity import (
    EVERY_PROJECT,
    OVERRIDE_VARIABLE,
    ProjectIdentity,
    identify_project,
)
from agentmemory.server.mcp.stdio import Bridge


@section("Get started")
@click.command("mcp")
@click.option("--project", "-p", metavar="NAME", help="Default: this folder's; * for all.")
@click.option("--all-projects", is_flag=True, help="Give tools no default project.")
def command(project: str | None, all_projects: bool) -> None:
    """Speak MCP on stdin and stdout, for an agent to start.

    Tools that are given no project use the working folder's.
    """
    if project and all_projects:
        raise click.UsageError("Pass --project or --all-projects, not both.")
    all_projects = all_projects or project == EVERY_PROJECT
    variables = environment()
    folder = Path.cwd()
    identity = None
    if project := project or variables.get(OVERRIDE_VARIABLE):
        identity = ProjectIdentity(project)
    # Desktop applications start their servers in the home or root folder, which is no project.
    elif folder not in (Path.home().resolve(), Path(folder.anchor)):
        identity = identify_project(str(folder))
    Bridge(variables, None if all_projects else identity).serve(sys.stdin.buffer, sys.stdout.buffer)
