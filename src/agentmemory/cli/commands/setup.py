import json
import os
import sys

import click
import tomlkit

from agentmemory.agents import autostart
from agentmemory.agents.known import known_agents
from agentmemory.agents.setup import entries
from agentmemory.agents.setup.agent import Agent, HookFile
from agentmemory.agents.setup.env_file import set_variable
from agentmemory.agents.setup.programs import Programs
from agentmemory.agents.setup.service import LoginService, login_service
from agentmemory.cli.common import say, section
from agentmemory.cli.connection import connect
from agentmemory.cli.importers.transcripts import import_transcripts, local_history
from agentmemory.client.address import ServerAddress
from agentmemory.common.errors import InvalidInputError
from agentmemory.common.home import data_home, environment, read_env_file, running_server_url
from agentmemory.server.mcp.protocol import INSTRUCTIONS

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
@click.pass_context
def command(
    context: click.Context,
    names: tuple[str, ...],
    dry_run: bool,
    remove: bool,
    print_only: bool,
    start: str | None,
) -> None:
    """Connect coding agents: those named, or all it finds."""
    programs, agents = Programs.of_this_installation(), known_agents()
    if print_only:
        _print_snippets(programs, [agents[name] for name in names if name in agents])
        return
    if unknown := [name for name in names if name not in agents]:
        raise click.UsageError(
            f"Unknown agent {unknown[0]!r}. Choose from {', '.join(agents)}, or use --print."
        )
    if remove and start:
        raise click.UsageError("--start does not go with --remove.")
    address = None if remove else ServerAddress.from_environment(environment())
    chosen = [agents[name] for name in dict.fromkeys(names)] or [
        agent for agent in agents.values() if agent.is_installed
    ]
    if not chosen and not remove and not start:
        raise click.ClickException(
            f"Found no coding agent. Name one of {', '.join(agents)}, or use --print."
        )
    done = [_set_up(agent, None if remove else programs, dry_run) for agent in chosen]
    if address is None:
        say(f"Your memory stays in {data_home()}.")
        if not names:
            _choose_start("manual", programs, dry_run)
    elif any(done) or not chosen:
        _keep_connection_settings(dry_run)
        if address.is_local:
            _offer_start(start, programs, dry_run)
        if not dry_run:
            _offer_import()
            say("Restart your agents, then check the connection with `agentmemory doctor`.")
    if not all(done):
        context.exit(1)


def _set_up(agent: Agent, programs: Programs | None, dry_run: bool) -> bool:
    """One agent's unreadable file does not keep the others from being connected."""
    try:
        files = entries.plan(agent, programs)
        if not files:
            say(f"{agent.title}: {'already connected' if programs else 'nothing to remove'}.")
        for file in files:
            if dry_run:
                say(f"{agent.title}: would change {file.path}")
            else:
                backup = file.save()
                kept = f" (earlier copy: {backup.name})" if backup else ""
                say(f"{agent.title}: changed {file.path}{kept}")
    except (InvalidInputError, OSError) as error:
        click.echo(f"{agent.title}: {error}", err=True)
        return False
    if files and programs and agent.next_step:
        say(f"  {agent.next_step}")
    return True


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


def _print_snippets(programs: Programs, agents: list[Agent]) -> None:
    for agent in agents:
        say(f"MCP server, in {agent.mcp_file}:")
        servers = {agent.mcp_key: {entries.SERVER_NAME: entries.mcp_entry(programs, agent)}}
        is_toml = agent.mcp_file.suffix == ".toml"
        say(tomlkit.dumps(servers) if is_toml else json.dumps(servers, indent=2))
        if isinstance(agent.hooks, HookFile):
            say(f"\nHooks, as the whole of {agent.hooks.file}:\n{agent.hooks.text(programs)}")
        elif agent.hooks:
            say(f"\nHooks, in {agent.hooks.file}:")
            entry = entries.hook_entry(agent.hooks, programs)
            hooks = {"hooks": {event: [entry] for event in agent.hooks.host.readers}}
            say(json.dumps({"version": 1, **hooks} if agent.hooks.flat else hooks, indent=2))
    if not agents:
        say("Add this to the agent's MCP settings:")
        say(
            json.dumps({"mcpServers": {entries.SERVER_NAME: entries.mcp_entry(programs)}}, indent=2)
        )
        url = ServerAddress.from_environment(environment()).url
        say(f"\nOr, over HTTP: {url}/mcp?project=NAME")
    say("\nAdd this to its rules file, such as AGENTS.md:")
    say(f"Call memory_context when you start work. {INSTRUCTIONS}")
