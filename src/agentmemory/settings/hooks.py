"""What the hook injects, and how it reaches the server."""

from agentmemory.settings.base import SettingsGroup


class HookSettings(SettingsGroup):
    pass
