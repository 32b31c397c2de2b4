"""Doctor never says ok while the agent would run no hooks."""

import json
import sys

import pytest

from agentmemory.agents.hosts.claude_code import setup as claude_code
from agentmemory.agents.setup.programs import Programs
from agentmemory.cli.checks import check_agent
from tests.support.setup import read, set_up, write

# What Codex 0.177.3 gave for a Stop hook that runs `/opt/agentmemory-hook codex`.
CODEX_HASH = "sha256:04bbe7e5a4bc5b2a76db1d502be3a540d76b965dadd62306f9bf6ecbe635852c"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(claude_code, "MANAGED_FOLDER", tmp_path / "managed")
    folder = tmp_path / "code" / "shop"
    folder.mkdir(parents=True)
    monkeypatch.chdir(folder)
    return folder


def connected(name):
    return set_up(name, Programs.of_this_installation())


def diagnosis(agent):
    finding = check_agent(agent, Programs.of_this_installation(), None)
    return f"{finding.status} {finding.message} {finding.remedy}"


def add(path, **settings):
    write(path, (read(path) if path.exists() else {}) | settings)


def test_claude_codes_strongest_setting_decides(project):
    agent = connected("claude-code")
    assert diagnosis(agent).startswith("ok")
    add(agent.hooks.file, disableAllHooks=True)
    assert diagnosis(agent).startswith("warn Claude Code runs no hooks")
    add(project / ".claude" / "settings.json", disableAllHooks=False)
    assert diagnosis(agent).startswith("ok")
    add(project / ".claude" / "settings.local.json", disableAllHooks=True)
    assert "settings.local.json" in diagnosis(agent)
    add(claude_code.MANAGED_FOLDER / "managed-settings.json", allowManagedHooksOnly=True)
    assert "your organisation's hooks" in diagnosis(agent)


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_comments_in_a_file_whose_agent_takes_none(name):
    agent = connected(name)
    agent.hooks.file.write_text("// mine\n" + agent.hooks.file.read_text())
    assert f"ignores {agent.hooks.file}" in diagnosis(agent)


def test_geminis_longest_rule_decides(project):
    agent = connected("gemini")
    trust = agent.folder / "trustedFolders.json"
    for rules, status in (
        ({}, "warn"),
        ({project: "TRUST_FOLDER"}, "ok"),
        ({project.with_name("sho"): "TRUST_FOLDER"}, "warn"),
        ({project.with_name("blog"): "TRUST_PARENT"}, "ok"),
        ({project.parent: "TRUST_FOLDER", project: "DO_NOT_TRUST"}, "warn"),
    ):
        write(trust, {str(path): rule for path, rule in rules.items()})
        assert diagnosis(agent).startswith(status), rules
    add(agent.mcp_file, security={"folderTrust": {"enabled": False}})
    assert diagnosis(agent).startswith("ok")
    for config in ({"enabled": False}, {"disabled": ["/opt/agentmemory-hook gemini || true"]}):
        add(agent.mcp_file, hooksConfig=config)
        assert "hooksConfig" in diagnosis(agent)


def test_codex_trusts_one_definition_in_one_place():
    def skips_stop(hook="/opt/agentmemory-hook"):
        set_up("codex", Programs((sys.executable, "agentmemory"), (hook,)))
        return "Stop" in diagnosis(agent).replace("SubagentStop", "")

    agent = connected("codex")
    assert skips_stop()
    key = json.dumps(f"{agent.hooks.file}:stop:0:0")
    with agent.mcp_file.open("a") as config:
        config.write(f'\n[hooks.state.{key}]\ntrusted_hash = "{CODEX_HASH}"\n')
    assert not skips_stop()
    assert skips_stop("/moved/agentmemory-hook")
    with agent.mcp_file.open("a") as config:
        config.write("enabled = false\n[features]\nhooks = false\n")
    assert skips_stop()
    assert "`features.hooks` is off" in diagnosis(agent)


def test_an_entry_that_is_turned_off():
    agent = connected("cline")
    settings = read(agent.mcp_file)
    settings["mcpServers"]["agentmemory"]["disabled"] = True
    write(agent.mcp_file, settings)
    assert diagnosis(agent).startswith("warn Our MCP entry is turned off")
