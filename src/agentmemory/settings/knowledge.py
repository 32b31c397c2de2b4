"""LLMs, consolidation and upkeep."""

from agentmemory.settings.base import SettingsGroup


class KnowledgeSettings(SettingsGroup):
    pass
