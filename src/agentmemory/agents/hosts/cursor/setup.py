"""Where Cursor keeps its settings."""

from pathlib import Path

from agentmemory.agents.hosts.cursor.hook import HOST
from agentmemory.agents.setup.agent import (
    Agent,
    HookSettings,
)


def agent() -> Agent:
    folder = Path.home() / ".cursor"
    hooks = HookSettings(HOST, folder / "hooks.json", timeout=5, flat=True)
    return Agent(
        "cursor", "Cursor", folder, folder / "mcp.json", hooks=hooks, probe_event="postToolUse"
    )
