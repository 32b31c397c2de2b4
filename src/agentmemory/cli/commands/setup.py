import json
import os
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click
import tomlkit

from agentmemory.agents import autostart
from agentmemory.agents.known import known_agents
from agentmemory.agents.setup import entries
from agentmemory.agents.setup.agent import SERVER_NAME, Agent, HookFile
from agentmemory.agents.setup.entries import Choices
from agentmemory.agents.setup.env_file import set_variable
from agentmemory.agents.setup.programs import Programs
from agentmemory.agents.setup.service import LoginService, login_service
from agentmemory.cli.common import say, section
from agentmemory.cli.connection import connect, health_of
from agentmemory.cli.importers.transcripts import import_transcripts, local_history
from agentmemory.client.address import ServerAddress
from agentmemory.common.errors import AgentMemoryError, InvalidInputError
from agentmemory.common.home import (
    DATABASE_NAME,
    data_home,
    environment,
    read_env_file,
    running_server_url,
)
from agentmemory.server.mcp.protocol import INSTRUCTIONS, TOOL_LISTS

# Agents started from the desktop do not see the shell's variables, so these go into `.env`.
_CONNECTION_VARIABLES = (
    "AGENTMEMORY_URL",
    "AGENTMEMORY_SECRET",
    "AGENTMEMORY_EXTRA_HEADER",
    "AGENTMEMORY_TENANT",
)


@section("Get started")
@click.command("setup", epilog=f"Agents: {', '.join(known_agents())}.")
@click.argument("names", nargs=-1, metavar="[AGENT]...")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--remove", is_flag=True, help="Take our entries out again. The data stays.")
@click.option("--print", "print_only", is_flag=True, help="Print settings to add by hand.")
@click.option(
    "--start",
    type=click.Choice(["on-demand", "login", "manual"]),
    help="When the local server starts: when an agent needs it, at login, or when you run it. "
    "Asked for in a terminal.",
)
@click.option(
    "--tools",
    type=click.Choice(TOOL_LISTS),
    help="The tools that agents are shown. Default: lean, but an existing entry keeps its list.",
)
@click.option(
    "--approve/--no-approve",
    default=None,
    help="Let agents call our read-only tools without asking. Asked for in a terminal.",
)
@click.pass_context
def command(
    context: click.Context,
    names: tuple[str, ...],
    dry_run: bool,
    remove: bool,
    print_only: bool,
    start: str | None,
    tools: str | None,
    approve: bool | None,
) -> None:
    """Connect coding agents: those named, or all it finds."""
    programs, agents = Programs.of_this_installation(), known_agents()
    # A list that the user chose for the server is not overridden unasked.
    choices = Choices(tools, None if environment().get("AGENTMEMORY_TOOLS") else "lean")
    if print_only:
        _print_snippets(programs, choices, [agents[name] for name in names if name in agents])
        return
    if unknown := [name for name in names if name not in agents]:
        raise click.UsageError(
            f"Unknown agent {unknown[0]!r}. Choose from {', '.join(agents)}, or use --print."
        )
    if remove and (start or tools or approve):
        raise click.UsageError("--start, --tools and --approve do not go with --remove.")
    address = None if remove else ServerAddress.from_environment(environment())
    chosen = [agents[name] for name in dict.fromkeys(names)] or [
        agent for agent in agents.values() if agent.is_installed
    ]
    if not chosen and not remove and not start:
        raise click.ClickException(
            f"Found no coding agent. Name one of {', '.join(agents)}, or use --print."
        )
    if remove or (_offer_approval(chosen, dry_run) if approve is None else approve):
        choices = replace(choices, read_only_tools=_read_only_tools)
    if remove and not names:
        _choose_start("manual", programs, dry_run)
    done = [_set_up(agent, None if remove else programs, choices, dry_run) for agent in chosen]
    if address is None:
        if data_home().exists():
            say(f"Your memory stays in {data_home()}.")
    elif any(done) or not chosen:
        _keep_connection_settings(dry_run)
        if address.is_local:
            _offer_start(start, programs, dry_run)
        if not dry_run:
            _offer_import()
            _suggest_model(address)
            say("Restart your agents, then check the connection with `agentmemory doctor`.")
    if not all(done):
        context.exit(1)


def _set_up(agent: Agent, programs: Programs | None, choices: Choices, dry_run: bool) -> bool:
    """One agent's unreadable file does not keep the others from being connected."""
    try:
        files = entries.plan(agent, programs, choices)
        if not files:
            say(f"{agent.title}: {'already connected' if programs else 'nothing to remove'}.")
        for file in files:
            if dry_run:
                say(f"{agent.title}: would change {file.path}")
            else:
                backup = file.save()
                kept = f" (earlier copy: {backup.name})" if backup else ""
                verb = "changed" if file.path.exists() else "deleted"
                say(f"{agent.title}: {verb} {file.path}{kept}")
    except (InvalidInputError, OSError) as error:
        click.echo(f"{agent.title}: {error}", err=True)
        return False
    if programs and not dry_run:
        _name_next_steps(agent, choices, is_new=bool(files))
    return True


def _name_next_steps(agent: Agent, choices: Choices, *, is_new: bool) -> None:
    if is_new and agent.next_step:
        say(f"  {agent.next_step}")
    try:
        for obstacle in agent.obstacles(Path.cwd()):
            say(f"  {obstacle.message} {obstacle.remedy}")
        if choices.tools_if_new and not entries.inspect(agent).tools:
            say("  Its entry keeps its list of tools. `--tools lean` costs far fewer tokens.")
    except (InvalidInputError, OSError) as error:
        click.echo(f"  Could not tell whether it will run our hooks. {error}", err=True)


def _offer_approval(agents: list[Agent], dry_run: bool) -> bool:
    asking = []
    for agent in agents:
        # Setting the agent up will name the file that cannot be read.
        with suppress(InvalidInputError, OSError):
            if agent.approvals and not entries.inspect(agent).has_approvals:
                asking.append(agent.title)
    if not asking:
        return False
    offer = f"{', '.join(asking)} search and read memory without asking"
    if dry_run or not sys.stdin.isatty():
        say(f"To let {offer}, run setup with `--approve`.")
        return False
    return click.confirm(f"Let {offer}?", default=True)


def _read_only_tools(list_name: str | None) -> list[str]:
    # Slow to import, and most runs do without.
    from agentmemory.server.features import load_features
    from agentmemory.server.mcp.lists import read_only_tools
    from agentmemory.settings import load_settings

    load_features()
    return read_only_tools(list_name if list_name in TOOL_LISTS else load_settings().tools)


def _keep_connection_settings(dry_run: bool) -> None:
    file, values = data_home() / ".env", environment()
    for name in _CONNECTION_VARIABLES:
        if name in os.environ and values.get(name) != read_env_file(file).get(name):
            say(f"{'Would save' if dry_run else 'Saved'} {name} in {file}, where agents find it.")
            if not dry_run:
                set_variable(file, name, values[name])


def _service(programs: Programs) -> LoginService | None:
    return login_service([*programs.cli, "serve"], data_home())


def _offer_start(choice: str | None, programs: Programs, dry_run: bool) -> None:
    service = _service(programs)
    if choice is None:
        if autostart.is_enabled(environment()) or (service and service.file.exists()):
            return
        if dry_run or not sys.stdin.isatty():
            say(
                "The server must be running: `agentmemory serve`. To have it start by itself, run "
                "setup with `--start on-demand` or `--start login`."
            )
            return
        choices = click.Choice(["on-demand", *(["login"] if service else []), "manual"])
        choice = click.prompt("When should the server start?", type=choices, default="on-demand")
    _choose_start(choice, programs, dry_run)


def _choose_start(choice: str, programs: Programs, dry_run: bool) -> None:
    service = _service(programs)
    if choice == "login" and service is None:
        raise InvalidInputError("--start login needs systemd or launchd. Use --start on-demand.")
    if dry_run:
        say(f"Would set the server's start to {choice}.")
        return
    if service and choice == "login":
        data_home().mkdir(mode=0o700, parents=True, exist_ok=True)
        service.install(start_now=service.file.exists() or not running_server_url(data_home()))
        say(f"The server starts at login: {service.file}")
    elif service and service.file.exists():
        service.remove()
        say(f"Removed the login service {service.file}")
    set_variable(
        data_home() / ".env", autostart.VARIABLE, "true" if choice == "on-demand" else None
    )
    if choice == "on-demand":
        say("The server starts when an agent first needs it.")


def _offer_import() -> None:
    paths = local_history()
    if not paths:
        return
    if not sys.stdin.isatty():
        say(f"`agentmemory import` brings in the {len(paths)} transcripts of past sessions here.")
    elif click.confirm(f"Import {len(paths)} transcripts of past sessions now?", default=True):
        with connect() as connection:
            report = import_transcripts(connection, paths, None)
        say("\n".join([*report.lines, *(f"Could not import {each}" for each in report.failures)]))


def _suggest_model(address: ServerAddress) -> None:
    if not address.is_local or not (data_home() / DATABASE_NAME).exists():
        return
    try:
        with connect() as connection:
            problems = health_of(connection)["problems"]
    except AgentMemoryError as error:
        click.echo(f"Could not look at the stored memory. {error}", err=True)
        return
    for problem in problems:
        if problem["section"] == "languages":
            say(f"{problem['message']} {problem['remedy']}")


def _print_snippets(programs: Programs, choices: Choices, agents: list[Agent]) -> None:
    for agent in agents:
        say(f"MCP server, in {agent.mcp_file}:")
        servers = {agent.mcp_key: {SERVER_NAME: entries.mcp_entry(programs, agent, choices)}}
        is_toml = agent.mcp_file.suffix == ".toml"
        say(tomlkit.dumps(servers) if is_toml else json.dumps(servers, indent=2))
        if isinstance(agent.hooks, HookFile):
            say(f"\nHooks, as the whole of {agent.hooks.file}:\n{agent.hooks.text(programs)}")
        elif agent.hooks:
            say(f"\nHooks, in {agent.hooks.file}:")
            events = agent.hooks.host.readers
            hooks = {"hooks": {e: [entries.hook_entry(agent.hooks, programs, e)] for e in events}}
            say(json.dumps({"version": 1, **hooks} if agent.hooks.flat else hooks, indent=2))
    if not agents:
        say("Add this to the agent's MCP settings:")
        entry = entries.mcp_entry(programs, None, choices)
        say(json.dumps({"mcpServers": {SERVER_NAME: entry}}, indent=2))
        url = ServerAddress.from_environment(environment()).url
        say(f"\nOr, over HTTP: {url}/mcp?project=NAME")
    say("\nAdd this to its rules file, such as AGENTS.md:")
    say(f"Call memory_context when you start work. {INSTRUCTIONS}")
