"""LLMs, consolidation and upkeep."""

from typing import Literal

from agentmemory.settings.base import SettingsGroup, setting


class KnowledgeSettings(SettingsGroup):
    auto_compress: bool = setting(
        False,
        "AGENTMEMORY_AUTO_COMPRESS",
        about="Let an LLM describe observations and say how each session ended.",
    )
    consolidation_enabled: bool = setting(
        False,
        "CONSOLIDATION_ENABLED",
        about="Let an LLM draw facts, procedures and insights. Counting is always on.",
    )
    graph_extraction_enabled: bool = setting(
        False,
        "GRAPH_EXTRACTION_ENABLED",
        about="Let an LLM find people, services and relations in saved memories.",
    )
    search_judge: bool = setting(
        False,
        "AGENTMEMORY_SEARCH_JUDGE",
        about="Let an LLM pick the relevant hits of a search, which then waits for it.",
    )
    llm: Literal["auto", "anthropic", "gemini", "openai"] = setting(
        "auto",
        "AGENTMEMORY_LLM",
        about="The LLM provider. `auto` takes the first that has a key, in that order; "
        "`OPENAI_BASE_URL` alone is enough for `openai`.",
    )
    llm_model: str | None = setting(
        None,
        "AGENTMEMORY_LLM_MODEL",
        about="Replaces the provider's default: `claude-haiku-4-5`, `gemini-3.5-flash-lite` or "
        "`gpt-5.4-mini`.",
    )
    llm_timeout: float = setting(
        60, "AGENTMEMORY_LLM_TIMEOUT", gt=0, le=600, about="Seconds to wait for an LLM's reply."
    )
    llm_daily_tokens: int = setting(
        200_000,
        "AGENTMEMORY_LLM_DAILY_TOKENS",
        ge=0,
        about="The most LLM tokens, in and out, that each tenant may spend in a UTC day.",
    )
    nightly_dream: bool = setting(
        True,
        "AGENTMEMORY_DREAM",
        about="Run `agentmemory dream` once a day. Its changes can be undone.",
    )
