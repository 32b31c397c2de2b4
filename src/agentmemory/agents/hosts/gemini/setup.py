"""Where Gemini CLI keeps its settings, and in which folders it runs hooks."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import tomlkit

from agentmemory.agents.hosts.gemini.hook import HOST
from agentmemory.agents.setup.agent import (
    SERVER_NAME,
    Agent,
    ApprovalFile,
    HookSettings,
    Obstacle,
    folder_from,
)
from agentmemory.agents.setup.programs import names_our_hook
from agentmemory.agents.setup.settings_file import SettingsFile


def agent() -> Agent:
    settings = _folder() / "settings.json"
    return Agent(
        "gemini",
        "Gemini CLI",
        _folder(),
        settings,
        hooks=HookSettings(HOST, settings, timeout=5000, must_succeed=True),
        probe_event="BeforeAgent",
        # Not `tools.allowed` in the settings, which draws a warning at every start.
        approvals=ApprovalFile(_folder() / "policies" / f"{SERVER_NAME}.toml", _policy),
        obstacles=_obstacles,
        next_step="Gemini CLI uses memory only in trusted folders, and asks before it saves.",
    )


def _folder() -> Path:
    # The variable stands for the home folder, not for `.gemini`.
    return folder_from("GEMINI_CLI_HOME", Path.home()) / ".gemini"


def _policy(tools: list[str]) -> str:
    # The lowest priority, so that any rule of the user's own wins.
    rule = {"mcpName": SERVER_NAME, "toolName": tools, "decision": "allow", "priority": 0}
    return tomlkit.dumps({"rule": [rule]})


def _obstacles(project: Path) -> Iterator[Obstacle]:
    user = SettingsFile(_folder() / "settings.json")
    if not _is_trusted(project, user):
        yield Obstacle(
            f"Gemini CLI does not trust {project}, so it runs no hooks or MCP servers there.",
            "Trust the folder when it asks, or with /permissions.",
        )
        return
    layers = (SettingsFile(project / ".gemini" / "settings.json"), user)
    switches = [(file.get("hooksConfig", "enabled"), file.path) for file in layers]
    is_on, path = next((each for each in switches if each[0] is not None), (True, user.path))
    if not is_on:
        yield Obstacle(
            "Gemini CLI runs no hooks, because `hooksConfig.enabled` is off.",
            f"Remove it from {path}.",
        )
    for file in layers:
        if names_our_hook(str(file.get("hooksConfig", "disabled"))):
            yield Obstacle(
                "Gemini CLI skips our hook, which `hooksConfig.disabled` lists.",
                f"Remove it from {file.path}.",
            )


def _is_trusted(project: Path, settings: SettingsFile) -> bool:
    if (forced := os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
        return forced == "true"
    if settings.get("security", "folderTrust", "enabled") is False:
        return True
    file = folder_from("GEMINI_CLI_TRUSTED_FOLDERS_PATH", _folder() / "trustedFolders.json")
    rules = SettingsFile(file).document
    # The longest rule that covers the folder decides.
    for rule in sorted(rules, key=len, reverse=True):
        covered = Path(rule).parent if rules[rule] == "TRUST_PARENT" else Path(rule)
        if _comparable(project).is_relative_to(_comparable(covered)):
            return rules[rule] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


def _comparable(path: Path) -> Path:
    # Gemini CLI stores paths in lower case where the file system ignores case.
    real = os.path.realpath(path)
    return Path(real if sys.platform == "linux" else real.lower())
