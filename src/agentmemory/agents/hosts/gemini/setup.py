"""Where Gemini CLI keeps its settings."""

from pathlib import Path

from agentmemory.agents.hosts.gemini.hook import HOST
from agentmemory.agents.setup.agent import (
    Agent,
    HookSettings,
)


def agent() -> Agent:
    folder = Path.home() / ".gemini"
    settings = folder / "settings.json"
    return Agent(
        "gemini",
        "Gemini CLI",
        folder,
        settings,
        hooks=HookSettings(HOST, settings, timeout=5000, must_succeed=True),
        probe_event="BeforeAgent",
    )
