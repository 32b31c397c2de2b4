"""Which provider the settings choose. Each is imported only when chosen: together they would add
seconds to every start."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

from agentmemory.client.transport import LOOPBACK_NAMES
from agentmemory.common.home import read_env_file
from agentmemory.providers.base import EmbeddingProvider, Llm, LlmChoice
from agentmemory.providers.endpoints import Vendor, endpoint
from agentmemory.settings import Settings

EmbeddingSource = Literal["local", "gemini", "openai", "off"]

_DEFAULT_MODELS: dict[Vendor, str] = {
    "anthropic": "claude-haiku-4-5",
    "gemini": "gemini-3.5-flash-lite",
    "openai": "gpt-5.4-mini",
}
_CONTAINER_FILES = ("/.dockerenv", "/run/.containerenv")
_CONTAINER_VARIABLES = ("container", "KUBERNETES_SERVICE_HOST")


def choose_llm(settings: Settings) -> LlmChoice | None:
    for vendor in get_args(Vendor):
        if settings.llm in ("auto", vendor) and (offer := endpoint(settings, vendor)).is_set_up:
            model, is_named = (
                settings.llm_model or _DEFAULT_MODELS[vendor],
                bool(settings.llm_model),
            )
            return LlmChoice(offer, model, is_named, settings.llm_timeout)
    return None


def open_llm(choice: LlmChoice) -> Llm:
    """Raises `UnavailableError` if the address, the key or the model cannot be right."""
    vendor = choice.endpoint.checked().vendor
    if vendor == "gemini":
        from agentmemory.providers.gemini import GeminiLlm

        return GeminiLlm(choice)
    from agentmemory.providers import anthropic, openai

    if vendor == "anthropic":
        return anthropic.AnthropicLlm(choice)
    if not choice.is_named:
        model = openai.served_model(choice.endpoint, choice.model, embeds=False)
        choice = replace(choice, model=model)
    return openai.OpenAILlm(choice)


def choose_embeddings(settings: Settings, has_vectors: Callable[[str], bool]) -> EmbeddingSource:
    """`has_vectors` says whether the store holds any from a vendor.

    A key that lies in the shell may be there for another tool, so it alone sends nothing away.
    """
    if settings.embeddings != "auto":
        return settings.embeddings
    if not settings.gemini_api_key:
        return "local"
    saved = read_env_file(settings.home / ".env")
    is_ours = any(saved.get(name, "").strip() for name in ("GEMINI_API_KEY", "GOOGLE_API_KEY"))
    return "gemini" if is_ours or _is_deployed(settings) or has_vectors("gemini") else "local"


def open_embeddings(settings: Settings, source: EmbeddingSource) -> EmbeddingProvider:
    model = settings.embedding_model
    if source == "openai":
        from agentmemory.providers import openai

        server = endpoint(settings, source).checked()
        model = model or openai.served_model(server, openai.DEFAULT_MODEL, embeds=True)
        return openai.OpenAIEmbeddings(model, server)
    if source == "gemini":
        server = endpoint(settings, source).checked()
        from agentmemory.providers import gemini

        return gemini.GeminiEmbeddings(model or gemini.DEFAULT_MODEL, server)
    from agentmemory.providers import local

    return local.load_local_model(model or local.DEFAULT_MODEL)


def _is_deployed(settings: Settings) -> bool:
    """In a Space or a server's container, every variable was set for this program.

    A container that serves only loopback is a developer's shell.
    """
    if settings.space_host:
        return True
    in_container = any(map(os.environ.get, _CONTAINER_VARIABLES)) or any(
        Path(marker).exists() for marker in _CONTAINER_FILES
    )
    return in_container and settings.host not in LOOPBACK_NAMES
