"""The Claude Code plugin does what setup does, and nothing when setup has done it."""

import json
import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pytest

from agentmemory.agents.known import known_agents
from agentmemory.agents.setup.entries import hook_entry
from agentmemory.agents.setup.programs import Programs
from agentmemory.cli.checks import check_agent
from agentmemory.server.mcp.lists import LEAN, OTHER_TOOLS
from tests.support.hook import RecordingServer, bash_event, claude_event, closed_port
from tests.support.mcp import message
from tests.support.setup import PROGRAMS, read, set_up, write

ROOT = Path(__file__).parents[3]
PLUGIN = ROOT / read(ROOT / ".claude-plugin" / "marketplace.json")["plugins"][0]["source"]
WITHOUT_US = "/usr/bin:/bin"
WITH_US = os.pathsep.join([sysconfig.get_path("scripts"), WITHOUT_US])
posix_only = pytest.mark.skipif(os.name == "nt", reason="uses a POSIX shell")


def run(script, sent, path, **variables):
    """What one of the plugin's scripts prints."""
    return subprocess.run(
        ["sh", PLUGIN / script],
        input=json.dumps(sent).encode(),
        env={**os.environ, "PATH": path, "CLAUDE_PROJECT_DIR": str(Path.home()), **variables},
        stdout=subprocess.PIPE,
        timeout=120,
        check=True,
    ).stdout.decode()


def test_its_hooks_are_those_that_setup_writes():
    settings = known_agents()["claude-code"].hooks
    wanted = {event: [hook_entry(settings, PROGRAMS, event)] for event in settings.host.readers}
    for (entry,) in wanted.values():
        entry["hooks"][0]["command"] = 'sh "${CLAUDE_PLUGIN_ROOT}/hook.sh" || true'
    assert read(PLUGIN / "hooks" / "hooks.json")["hooks"] == wanted


def test_its_texts_name_only_tools_that_it_lists():
    texts = [path.read_text() for path in PLUGIN.rglob("*.md")]
    assert set(re.findall(r"(?:`|__)(memory_[a-z_]+)", "".join(texts))) == {*LEAN, OTHER_TOOLS}


@posix_only
def test_its_hook_runs_only_while_the_settings_have_none(user_home):
    write(user_home / ".claude/settings.json", {"permissions": {"allow": ["agentmemory-hook"]}})
    with RecordingServer() as server:
        for number, programs in enumerate((None, Programs.of_this_installation(), None)):
            set_up("claude-code", programs)
            run(
                "hook.sh",
                bash_event(user_home, f"ls {number}"),
                WITH_US,
                AGENTMEMORY_URL=server.url,
            )
    assert [event["data"]["tool_input"]["command"] for event in server.events] == ["ls 0", "ls 2"]


@posix_only
def test_its_hook_learns_to_start_the_relay_and_notices_when_that_is_gone(user_home, server):
    data = user_home / "plugin data"

    def call(command):
        run("hook.sh", bash_event(user_home, command), WITH_US, CLAUDE_PLUGIN_DATA=str(data))
        [note] = (path for path in data.rglob("*") if path.is_file())
        return note, note.stat().st_ino

    # Only the full hook replaces the note.
    note, _ = first = call("make one")
    assert call("make two") == first
    written = note.read_text()
    note.write_text(written.replace("run_relay", "gone"))
    call("make three")
    assert (note.read_text(), server.get("/observations")["total"]) == (written, 3)


@posix_only
def test_without_the_program_the_user_is_told_once(user_home):
    start = run("hook.sh", claude_event("SessionStart", user_home), WITHOUT_US)
    assert "not on the PATH" in json.loads(start)["systemMessage"]
    assert run("hook.sh", bash_event(user_home, "ls"), WITHOUT_US) == ""


@posix_only
def test_its_server_offers_nothing_beside_the_one_that_setup_added():
    opening = message("initialize", protocolVersion="2025-11-25")
    with closed_port() as url:
        alone = json.loads(run("mcp.sh", opening, WITH_US, AGENTMEMORY_URL=url))["result"]
        set_up("claude-code", Programs.of_this_installation())
        beside = json.loads(run("mcp.sh", opening, WITHOUT_US, AGENTMEMORY_URL=url))["result"]
    assert "tools" in alone["capabilities"]
    assert (beside["capabilities"], beside.get("instructions")) == ({}, None)


def test_doctor_knows_the_plugin(monkeypatch, user_home):
    agent = known_agents()["claude-code"]
    monkeypatch.chdir(user_home)
    for is_on, path, status in (
        (True, WITH_US, "ok"),
        (True, "", "fail"),
        (False, WITH_US, "warn"),
    ):
        write(agent.hooks.file, {"enabledPlugins": {"agentmemory@agentmemory-python": is_on}})
        monkeypatch.setenv("PATH", path)
        assert check_agent(agent, PROGRAMS, None).status == status


@posix_only
def test_a_plugin_that_is_removed_during_a_session_blocks_nothing(tmp_path):
    [entry] = read(PLUGIN / "hooks" / "hooks.json")["hooks"]["PreToolUse"]
    command = ["sh", "-c", entry["hooks"][0]["command"]]
    environment = {"PATH": WITHOUT_US, "CLAUDE_PLUGIN_ROOT": str(tmp_path)}
    assert subprocess.run(command, env=environment, timeout=120, check=False).returncode == 0
