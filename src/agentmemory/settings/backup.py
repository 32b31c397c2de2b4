"""Where backups go, and how often."""

from agentmemory.settings.base import SettingsGroup


class BackupSettings(SettingsGroup):
    pass
