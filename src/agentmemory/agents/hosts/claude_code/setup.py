"""Where Claude Code keeps its settings."""

from pathlib import Path

from agentmemory.agents.hosts.claude_code.hook import HOST
from agentmemory.agents.setup.agent import (
    Agent,
    HookSettings,
    folder_from,
)


def agent() -> Agent:
    folder = folder_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude")
    return Agent(
        "claude-code",
        "Claude Code",
        folder,
        folder_from("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json",
        mcp_extras={"type": "stdio"},
        hooks=HookSettings(HOST, folder / "settings.json", timeout=5),
    )
