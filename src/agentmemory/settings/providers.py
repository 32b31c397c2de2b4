"""Keys and addresses of model providers, shared by embeddings and LLM features."""

from pydantic import SecretStr

from agentmemory.settings.base import SettingsGroup, setting


class ProviderSettings(SettingsGroup):
    gemini_api_key: SecretStr | None = setting(
        None, "GEMINI_API_KEY", "GOOGLE_API_KEY", about="The key for Gemini."
    )
    gemini_base_url: str | None = setting(
        None, "GOOGLE_GEMINI_BASE_URL", about="Another address for the Gemini API."
    )
    openai_api_key: SecretStr | None = setting(
        None, "OPENAI_API_KEY", about="The key for OpenAI or a compatible service."
    )
    openai_base_url: str | None = setting(
        None,
        "OPENAI_BASE_URL",
        about="An OpenAI-compatible endpoint, such as Ollama's `http://localhost:11434/v1`.",
    )
    anthropic_api_key: SecretStr | None = setting(
        None, "ANTHROPIC_API_KEY", about="The key for Anthropic."
    )
    anthropic_base_url: str | None = setting(
        None, "ANTHROPIC_BASE_URL", about="Another address for the Anthropic API."
    )
