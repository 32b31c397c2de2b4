import sys
from pathlib import Path

import click

from agentmemory.cli.common import section
from agentmemory.common.home import environment
from agentmemory.common.project_identity import EVERY_PROJECT, OVERRIDE_VARIABLE, ProjectIdentity
from agentmemory.server.mcp.protocol import TOOL_LISTS
from agentmemory.server.mcp.roots import project_in
from agentmemory.server.mcp.stdio import Bridge, serve_nothing


@section("Get started")
@click.command("mcp")
@click.option("--project", "-p", metavar="NAME", help="Default: this folder's; * for all.")
@click.option("--all-projects", is_flag=True, help="Give tools no default project.")
@click.option("--folder", metavar="PATH", help="The agent's folder, if not the working folder.")
@click.option(
    "--hooks-of",
    metavar="AGENT",
    help="If no folder is known, use the project of this agent's latest hook event.",
)
@click.option(
    "--tools", type=click.Choice(TOOL_LISTS), help="The tools to list. Default: AGENTMEMORY_TOOLS."
)
@click.option("--plugin-of", hidden=True, help="List nothing if this agent has its own entry.")
def command(
    project: str | None,
    all_projects: bool,
    folder: str | None,
    hooks_of: str | None,
    tools: str | None,
    plugin_of: str | None,
) -> None:
    """Speak MCP on stdin and stdout, for an agent to start.

    Tools that are given no project use the working folder's.
    """
    if project and all_projects:
        raise click.UsageError("Pass --project or --all-projects, not both.")
    if plugin_of and _has_own_entry(plugin_of):
        serve_nothing(sys.stdin.buffer, sys.stdout.buffer)
        return
    variables = environment()
    if all_projects or project == EVERY_PROJECT:
        bridge = Bridge(variables, None, tools=tools)
    else:
        top = None
        if project := project or variables.get(OVERRIDE_VARIABLE):
            identity: ProjectIdentity | None = ProjectIdentity(project)
        else:
            # With no folder open, an editor leaves its variable in --folder as it is, or empty.
            named = project_in(Path(folder).expanduser()) if folder else None
            identity = named or project_in(Path.cwd())
            top = Path(folder).expanduser().absolute() if folder and named else Path.cwd()
        bridge = Bridge(
            variables, identity, tools=tools, ask_roots=True, hooks_of=hooks_of, folder=top
        )
    bridge.serve(sys.stdin.buffer, sys.stdout.buffer)


def _has_own_entry(name: str) -> bool:
    # Only a plugin pays for these imports.
    from agentmemory.agents.known import known_agents
    from agentmemory.agents.setup.entries import inspect

    agent = known_agents().get(name)
    if agent is None:
        raise click.UsageError(f"Unknown agent {name!r}.")
    return inspect(agent).has_mcp_entry
