"""The list of tools, the approvals and the folder that setup gives an agent."""

import tomllib

from agentmemory.agents.known import known_agents
from agentmemory.agents.setup.entries import inspect
from tests.support.server import run_cli
from tests.support.setup import read, set_up, write


def arguments(agent):
    return inspect(agent).mcp_command[1:]


def test_a_new_entry_is_lean_and_an_old_one_keeps_its_list_and_options():
    agent = set_up("cline")
    assert arguments(agent) == ["mcp", "--tools", "lean"]
    for old in (["mcp"], ["mcp", "--project", "a", "--tools", "all"]):
        write(
            agent.mcp_file, {"mcpServers": {"agentmemory": {"command": "agentmemory", "args": old}}}
        )
        assert arguments(set_up("cline")) == old
    assert arguments(set_up("cline", tools="core")) == ["mcp", "--project", "a", "--tools", "core"]


def test_a_list_that_the_user_set_for_the_server_is_not_overridden():
    run_cli("setup", "cline", AGENTMEMORY_TOOLS="all")
    assert arguments(known_agents()["cline"]) == ["mcp"]


def test_cursors_old_entry_is_given_the_folder_once():
    agent = known_agents()["cursor"]
    old = {"command": "agentmemory", "args": ["mcp"]}
    write(agent.mcp_file, {"mcpServers": {"agentmemory": old}})
    set_up("cursor")
    wanted = ["mcp", "--folder", "${workspaceFolder}", "--hooks-of", "cursor"]
    assert arguments(set_up("cursor")) == wanted


def test_only_reading_is_approved_only_when_asked_and_removal_takes_it_back(user_home):
    settings = user_home / ".claude" / "settings.json"
    theirs = {"permissions": {"allow": ["Bash(ls)"]}}
    write(settings, theirs)
    before = settings.read_bytes()
    assert "--approve" in run_cli("setup", "claude-code").stdout
    assert read(settings)["permissions"] == theirs["permissions"]

    run_cli("setup", "claude-code", "gemini", "cline", "--approve")
    reading = {"memory_recall", "memory_smart_search", "memory_context"}
    ours = read(settings)["permissions"]["allow"][1:]
    assert set(ours) == {f"mcp__agentmemory__{tool}" for tool in reading}
    [rule] = tomllib.loads((user_home / ".gemini/policies/agentmemory.toml").read_text())["rule"]
    assert (rule["mcpName"], set(rule["toolName"])) == ("agentmemory", reading)
    cline = read(known_agents()["cline"].mcp_file)["mcpServers"]["agentmemory"]
    assert set(cline["autoApprove"]) == reading

    run_cli("setup", "--remove")
    assert not (user_home / ".gemini").exists()
    assert settings.read_bytes() == before


def test_gemini_is_found_in_the_home_that_it_was_given(tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path))
    set_up("gemini")
    assert "hooks" in read(tmp_path / ".gemini" / "settings.json")


def test_claude_desktop_is_found_in_its_windows_package(tmp_path, monkeypatch):
    folder = tmp_path / "Packages/Claude_abc123/LocalCache/Roaming/Claude"
    folder.mkdir(parents=True)
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path))
    assert set_up("claude-desktop").mcp_file.parent == folder
