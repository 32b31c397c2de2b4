"""Text analysis, embeddings and ranking."""

from agentmemory.search.analyzer import Language
from agentmemory.settings.base import SettingsGroup, setting


class SearchSettings(SettingsGroup):
    language: Language = setting(
        "english", "AGENTMEMORY_LANGUAGE", about="The language of the keyword stemmer."
    )
