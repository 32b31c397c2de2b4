from collections.abc import Iterator
from dataclasses import asdict

import click

from agentmemory.agents.known import known_agents
from agentmemory.agents.setup.programs import Programs
from agentmemory.cli import checks
from agentmemory.cli.checks import Finding
from agentmemory.cli.common import json_option, say, say_json, section
from agentmemory.cli.connection import health_of
from agentmemory.client.address import ServerAddress
from agentmemory.client.transport import Transport
from agentmemory.common.errors import AgentMemoryError
from agentmemory.common.home import data_home, environment


@section("Get started")
@click.command("doctor")
@click.option("--check-updates", is_flag=True, help="Also ask AGENTMEMORY_UPDATE_URL for news.")
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool, check_updates: bool) -> None:
    """Test the way from each agent to memory and back.

    Exits with 1 if a check fails. Nothing is left in memory.
    """
    findings = []
    for finding in _findings(check_updates):
        findings.append(finding)
        if not as_json:
            say(f"{finding.status:<5} {finding.check:<14} {finding.message}")
            if finding.remedy:
                say(f"{'':<20} {finding.remedy}")
    healthy = all(finding.status != "fail" for finding in findings)
    if as_json:
        say_json({"ok": healthy, "findings": list(map(asdict, findings))})
    context.exit(0 if healthy else 1)


def _findings(check_updates: bool) -> Iterator[Finding]:
    from agentmemory.settings import load_settings

    try:
        settings = load_settings()
        variables = environment()
        ServerAddress.from_environment(variables)
    except AgentMemoryError as error:
        remedy = f"Correct it with `agentmemory config set`, or in {data_home() / '.env'}."
        yield Finding("settings", "fail", str(error), remedy)
        return
    if check_updates:
        from agentmemory.cli import updates

        yield updates.check_updates(settings.update_url)
    programs = Programs.of_this_installation()
    # First, because this is what starts a server on demand.
    mcp = checks.check_mcp(programs)
    address = ServerAddress.from_environment(variables)
    server = Transport(address, timeout=30)
    try:
        health = health_of(server)
    except AgentMemoryError as error:
        health = {}
        yield checks.server_failure(error, variables, address)
    else:
        yield Finding("server", "ok", f"{address.url}, version {health.get('version')}.")
        yield from checks.check_health(health)
    yield mcp
    yield checks.check_hook(programs)
    yield checks.check_spool(address)
    agents = [agent for agent in known_agents().values() if agent.is_installed]
    yield from (checks.check_agent(agent, programs, server if health else None) for agent in agents)
    if not agents:
        yield Finding("agents", "warn", "Found no coding agent.", "See `agentmemory setup --help`.")
