"""Which provider the settings choose. Each is imported only when chosen: together they would add
seconds to every start."""

from pydantic import SecretStr

from agentmemory.common.errors import UnavailableError
from agentmemory.providers.base import (
    EmbeddingProvider,
    Llm,
    LlmChoice,
    LlmVendor,
)
from agentmemory.settings import Settings

_DEFAULT_MODELS: dict[LlmVendor, str] = {
    "anthropic": "claude-haiku-4-5",
    "gemini": "gemini-3.5-flash-lite",
    "openai": "gpt-5.4-mini",
}


def choose_llm(settings: Settings) -> LlmChoice | None:
    offers: tuple[tuple[LlmVendor, SecretStr | None, str | None], ...] = (
        ("anthropic", settings.anthropic_api_key, settings.anthropic_base_url),
        ("gemini", settings.gemini_api_key, settings.gemini_base_url),
        ("openai", settings.openai_api_key, settings.openai_base_url),
    )
    for provider, key, url in offers:
        # Ollama and its like need no key.
        if settings.llm in ("auto", provider) and (key or (provider == "openai" and url)):
            model = settings.llm_model or _DEFAULT_MODELS[provider]
            return LlmChoice(provider, model, key, url, settings.llm_timeout)
    return None


def open_llm(choice: LlmChoice) -> Llm:
    if choice.provider == "gemini":
        from agentmemory.providers.gemini import GeminiLlm

        return GeminiLlm(choice)
    from agentmemory.providers.anthropic import AnthropicLlm
    from agentmemory.providers.openai import OpenAILlm

    return AnthropicLlm(choice) if choice.provider == "anthropic" else OpenAILlm(choice)


def open_embeddings(settings: Settings) -> EmbeddingProvider:
    model, gemini_key = settings.embedding_model, settings.gemini_api_key
    if settings.embeddings == "openai":
        from agentmemory.providers import openai

        if not (settings.openai_api_key or settings.openai_base_url):
            raise UnavailableError("Set OPENAI_API_KEY, or OPENAI_BASE_URL for a local endpoint.")
        key = settings.openai_api_key.get_secret_value() if settings.openai_api_key else None
        return openai.OpenAIEmbeddings(model or openai.DEFAULT_MODEL, key, settings.openai_base_url)
    if settings.embeddings == "gemini" or (settings.embeddings == "auto" and gemini_key):
        if not gemini_key:
            raise UnavailableError("Set GEMINI_API_KEY, or choose other embeddings.")
        from agentmemory.providers import gemini

        return gemini.GeminiEmbeddings(
            model or gemini.DEFAULT_MODEL, gemini_key.get_secret_value(), settings.gemini_base_url
        )
    from agentmemory.providers import local

    return local.load_local_model(model or local.DEFAULT_MODEL)
