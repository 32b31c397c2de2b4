"""Settings that only the routes of Node agentmemory read, under its names."""

from agentmemory.settings.base import SettingsGroup, setting


class NodeSettings(SettingsGroup):
    claude_memory_bridge: bool = setting(
        False,
        "CLAUDE_MEMORY_BRIDGE",
        about="Let `/claude-bridge/sync` keep a block of Claude Code's MEMORY.md up to date.",
    )
    claude_project_path: str | None = setting(
        None, "CLAUDE_PROJECT_PATH", about="The folder of the project whose MEMORY.md that is."
    )
    team_id: str | None = setting(None, "TEAM_ID", about="Switches on the `/team` routes.")
    user_id: str | None = setting(
        None, "USER_ID", about="Who shares with the team, when the caller's token names nobody."
    )
