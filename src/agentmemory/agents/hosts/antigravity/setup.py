"""Where Antigravity CLI keeps its settings."""

from pathlib import Path

from agentmemory.agents.setup.agent import (
    Agent,
)


def agent() -> Agent:
    gemini = Path.home() / ".gemini"
    return Agent(
        "antigravity",
        "Antigravity CLI",
        gemini / "antigravity-cli",
        gemini / "config" / "mcp_config.json",
    )
