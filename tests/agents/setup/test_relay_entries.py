"""Setup's entries start the relay, and outlive a move, an uninstall and the release before."""

import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from agentmemory.agents.setup.entries import inspect
from agentmemory.agents.setup.programs import Programs, is_our_hook
from agentmemory.cli.checks import check_agent, check_hook
from tests.support.hook import RecordingServer, bash_event, user_environment
from tests.support.setup import read, set_up

OURS = Programs.of_this_installation()
MOVED = replace(OURS, relay=(*OURS.relay[:-1], "/moved/agentmemory/agents/run_relay.py"))
posix_only = pytest.mark.skipif(os.name == "nt", reason="uses a POSIX shell")


def line_of(name, programs):
    return next(iter(inspect(set_up(name, programs)).hook_commands.values()))


@pytest.mark.parametrize(
    "name", ["claude-code", "codex", "gemini", "cursor", "opencode", "copilot"]
)
def test_every_agent_gets_the_relay_in_place_of_the_full_hook(name):
    script = Path(OURS.relay[-1]).name
    fresh = set_up(name, OURS).hooks.file.read_text()
    assert script in fresh
    assert script not in set_up(name, replace(OURS, relay=())).hooks.file.read_text()
    assert set_up(name, OURS).hooks.file.read_text() == fresh


@posix_only
@pytest.mark.parametrize("programs", [OURS, MOVED], ids=["in place", "moved"])
@pytest.mark.parametrize("name", ["claude-code", "cursor"])
def test_an_event_that_cursor_appends_to_the_line_arrives_once(user_home, name, programs):
    event = bash_event(user_home, "ls") | {"hook_event_name": "postToolUse", "cursor_version": "2"}
    line = f"{line_of(name, programs)} <<'END'\n{json.dumps(event)}\nEND"
    with RecordingServer() as server:
        environment = user_environment(user_home, server.url)
        subprocess.run(line, shell=True, stdin=subprocess.DEVNULL, env=environment, check=True)
    assert len(server.events) == 1


@posix_only
@pytest.mark.parametrize(("name", "status"), [("claude-code", 127), ("codex", 127), ("gemini", 0)])
def test_after_an_uninstall_no_status_blocks_the_agent(name, status):
    line = line_of(name, replace(MOVED, hook=("/gone/agentmemory-hook",)))
    assert subprocess.run(line, shell=True, check=False).returncode == status


def test_the_line_for_windows_is_one_command_that_setup_knows_again():
    relay = ("C:\\Users\\A B\\python.exe", "-P", "-m", "agentmemory.agents.relay")
    programs = Programs((), ("C:\\agentmemory-hook.exe",), windows=True, relay=relay)
    line = programs.hook_command("cursor", grouped=True)
    assert line == 'C:/Users/"A B"/python.exe -P -m agentmemory.agents.relay cursor'
    assert is_our_hook({"command": line})
    assert programs.starts_our_relay(line)


@pytest.mark.parametrize("earlier", [replace(OURS, relay=()), MOVED], ids=["full hook", "moved"])
def test_doctor_suggests_setup_for_an_entry_that_works_slowly(monkeypatch, user_home, earlier):
    monkeypatch.chdir(user_home)
    agent = set_up("claude-code", earlier)
    finding = check_agent(agent, OURS, None)
    assert finding.status == "ok"
    assert "Run `agentmemory setup claude-code` again to make its hook" in finding.message
    set_up("claude-code", OURS)
    assert "again" not in check_agent(agent, OURS, None).message
    assert len(read(agent.hooks.file)["hooks"]["Stop"]) == 1


def test_doctor_says_why_the_relay_is_not_used(server, monkeypatch):
    assert check_hook(OURS).message == "An event was recorded, read back and undone."
    monkeypatch.setenv("COPILOT_HOME", "elsewhere")
    finding = check_hook(OURS)
    assert finding.status == "ok"
    assert "The relay was not used. The server and the agent have a different" in finding.message
