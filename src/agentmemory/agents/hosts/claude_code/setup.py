"""Where Claude Code keeps its settings, and what in them turns hooks off."""

import sys
from collections.abc import Iterator
from pathlib import Path

from agentmemory.agents.hosts.claude_code.hook import HOST
from agentmemory.agents.setup.agent import (
    SERVER_NAME,
    Agent,
    Approvals,
    HookSettings,
    Obstacle,
    folder_from,
)
from agentmemory.agents.setup.settings_file import SettingsFile

MANAGED_FOLDER = {
    "darwin": Path("/Library/Application Support/ClaudeCode"),
    "win32": Path("C:/Program Files/ClaudeCode"),
}.get(sys.platform, Path("/etc/claude-code"))


def agent() -> Agent:
    settings = _folder() / "settings.json"
    return Agent(
        "claude-code",
        "Claude Code",
        _folder(),
        folder_from("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json",
        mcp_extras={"type": "stdio"},
        hooks=HookSettings(HOST, settings, timeout=5, grouped=True),
        approvals=Approvals(settings, ("permissions", "allow"), f"mcp__{SERVER_NAME}__"),
        obstacles=_obstacles,
        has_plugin=_has_plugin,
        next_step="Claude Code runs hooks once you trust the folder, and asks before it saves.",
    )


def _folder() -> Path:
    return folder_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude")


def _layers(project: Path) -> list[SettingsFile]:
    """The settings in force in a folder, strongest first."""
    paths = (
        MANAGED_FOLDER / "managed-settings.json",
        project / ".claude" / "settings.local.json",
        project / ".claude" / "settings.json",
        _folder() / "settings.json",
    )
    return [SettingsFile(path) for path in paths]


def _obstacles(project: Path) -> Iterator[Obstacle]:
    managed, *_, user = layers = _layers(project)
    if not user.is_plain_json:
        yield Obstacle(
            f"Claude Code ignores {user.path}, which has comments or trailing commas.",
            "Take them out.",
        )
    if managed.get("allowManagedHooksOnly") is True:
        yield Obstacle(
            f"{managed.path} allows only your organisation's hooks.", "Ask your administrator."
        )
    deciding = next((file for file in layers if file.get("disableAllHooks") is not None), None)
    if deciding and deciding.get("disableAllHooks") is True:
        yield Obstacle(
            "Claude Code runs no hooks, because `disableAllHooks` is on.",
            f"Remove it from {deciding.path}.",
        )


def _has_plugin(project: Path) -> bool:
    enabled: dict[str, object] = {}
    for file in reversed(_layers(project)):
        enabled.update(file.table("enabledPlugins"))
    return any(is_on for name, is_on in enabled.items() if name.startswith(f"{SERVER_NAME}@"))
