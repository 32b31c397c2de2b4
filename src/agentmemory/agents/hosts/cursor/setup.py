"""Where Cursor keeps its settings."""

from pathlib import Path

from agentmemory.agents.hosts.cursor.hook import HOST
from agentmemory.agents.setup.agent import Agent, HookSettings


def agent() -> Agent:
    folder = Path.home() / ".cursor"
    return Agent(
        "cursor",
        "Cursor",
        folder,
        folder / "mcp.json",
        # It starts MCP servers in the home folder.
        mcp_arguments=("--folder", "${workspaceFolder}", "--hooks-of", HOST.name),
        hooks=HookSettings(HOST, folder / "hooks.json", timeout=5, flat=True, grouped=True),
        probe_event="postToolUse",
        next_step="Cursor asks before each tool call, unless you allow it in its MCP settings.",
    )
