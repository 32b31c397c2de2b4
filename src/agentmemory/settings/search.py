"""Text analysis, embeddings and ranking."""

from typing import Literal

from agentmemory.settings.base import SettingsGroup, setting

Language = Literal[
    "arabic", "danish", "dutch", "english", "finnish", "french", "german", "hungarian", "italian",
    "norwegian", "portuguese", "romanian", "russian", "spanish", "swedish",
]  # fmt: skip


class SearchSettings(SettingsGroup):
    language: Language = setting(
        "english",
        "AGENTMEMORY_LANGUAGE",
        about="The language of text that does not tell its own; see [Search](search.md#languages). "
        "After a change the server reindexes.",
    )
    embeddings: Literal["auto", "local", "gemini", "openai", "off"] = setting(
        "auto",
        "AGENTMEMORY_EMBEDDINGS",
        about="Where vectors come from. `auto` is `local`, or Gemini if its key was clearly meant "
        "for this server; see [Search](search.md#embeddings).",
    )
    embedding_model: str | None = setting(
        None,
        "AGENTMEMORY_EMBEDDING_MODEL",
        about="Replaces the provider's default: `Xenova/all-MiniLM-L6-v2`, `gemini-embedding-2` or "
        "`text-embedding-3-small`. A local model may also be a folder.",
    )
    index_megabytes: float = setting(
        48,
        "AGENTMEMORY_INDEX_MB",
        about="The memory for the search index, for all tenants together. Older records that do "
        "not fit are found in the database: by their words, and on PostgreSQL by meaning too.",
        gt=0,
        le=1_000_000,
    )
    fusion: Literal["score", "rrf"] = setting(
        "score",
        "AGENTMEMORY_FUSION",
        about="How signals combine. `rrf` is reciprocal rank fusion with three hits a session.",
    )
