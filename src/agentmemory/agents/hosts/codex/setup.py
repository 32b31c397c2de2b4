"""Where Codex keeps its settings."""

from pathlib import Path

from agentmemory.agents.hosts.codex.hook import HOST
from agentmemory.agents.setup.agent import (
    Agent,
    HookSettings,
    folder_from,
)


def agent() -> Agent:
    folder = folder_from("CODEX_HOME", Path.home() / ".codex")
    return Agent(
        "codex",
        "Codex",
        folder,
        folder / "config.toml",
        mcp_key="mcp_servers",
        hooks=HookSettings(HOST, folder / "hooks.json", timeout=3),
        next_step="Codex runs only hooks that you trust: open /hooks there and approve ours.",
    )
