"""What every LLM provider offers, and which one the settings choose."""

from dataclasses import dataclass
from typing import Literal, Protocol

from pydantic import SecretStr

from agentmemory.settings import Settings

Provider = Literal["anthropic", "gemini", "openai"]

_DEFAULT_MODELS: dict[Provider, str] = {
    "anthropic": "claude-haiku-4-5",
    "gemini": "gemini-3.5-flash-lite",
    "openai": "gpt-5.4-mini",
}


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    # In and out, as the provider counted them; 0 if it did not say.
    tokens: int


class Llm(Protocol):
    def complete(self, instructions: str, material: str, max_tokens: int) -> Completion:
        """Ask once for a JSON reply. Raises `UnavailableError` if none comes."""


@dataclass(frozen=True, slots=True)
class LlmChoice:
    provider: Provider
    model: str
    key: SecretStr | None
    base_url: str | None
    timeout: float

    @property
    def name(self) -> str:
        return f"{self.provider}/{self.model}"

    @property
    def secret(self) -> str:
        return self.key.get_secret_value() if self.key else ""


def choose_llm(settings: Settings) -> LlmChoice | None:
    offers: tuple[tuple[Provider, SecretStr | None, str | None], ...] = (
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
    # Imported here, since Google's library takes a second to load.
    if choice.provider == "gemini":
        from agentmemory.providers.gemini_llm import GeminiLlm

        return GeminiLlm(choice)
    from agentmemory.providers.http_chat import AnthropicLlm, OpenAILlm

    return AnthropicLlm(choice) if choice.provider == "anthropic" else OpenAILlm(choice)
