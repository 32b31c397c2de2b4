"""OpenAI, or a compatible endpoint such as Ollama: embeddings and text."""

import re
from collections.abc import Sequence

import httpx2
from pydantic import BaseModel, Field, ValidationError

from agentmemory.common.errors import UnavailableError
from agentmemory.providers.base import (
    DOCUMENT_TIMEOUT_SECONDS,
    QUERY_TIMEOUT_SECONDS,
    Completion,
    LlmChoice,
)
from agentmemory.providers.endpoints import Endpoint, RefusedTextError
from agentmemory.providers.http_chat import Usage, post_chat

DEFAULT_MODEL = "text-embedding-3-small"
# OpenAI's own models can be shortened with little loss; other servers may refuse the field.
_SHORTENED_MODELS, _DIMENSIONS = "text-embedding-3", 768
_EMBEDDING_MODEL = r"(?i)embed|minilm|\b(?:bge|e5|gte)\b"
_LISTING_TIMEOUT_SECONDS = 5


class _Listed(BaseModel):
    id: str


class _Listing(BaseModel):
    # Ollama sends null when it has no model.
    data: list[_Listed] | None


def served_model(endpoint: Endpoint, default: str, *, embeds: bool) -> str:
    """The model to ask for when the user named none. A local server has only what was put there."""
    if endpoint.key and not endpoint.is_local:
        return default
    try:
        response = httpx2.get(
            f"{endpoint.url}/models",
            headers=endpoint.headers,
            timeout=_LISTING_TIMEOUT_SECONDS,
            trust_env=not endpoint.is_local,
        )
        listed = [each.id for each in _Listing.model_validate_json(response.content).data or []]
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise endpoint.silence("The model server", error) from error
    except ValidationError:
        return default  # A proxy need not list its models.
    fitting = [model for model in listed if bool(re.search(_EMBEDDING_MODEL, model)) == embeds]
    if default in listed or len(fitting) == 1:
        return default if default in listed else fitting[0]
    variable = "AGENTMEMORY_EMBEDDING_MODEL" if embeds else "AGENTMEMORY_LLM_MODEL"
    offered = ", ".join((fitting or listed)[:8]) or "none yet"
    raise UnavailableError(f"Set {variable} to a model that {endpoint.host} has: {offered}.")


class _Embedding(BaseModel):
    index: int = 0
    embedding: list[float]


class _Reply(BaseModel):
    data: list[_Embedding]


class OpenAIEmbeddings:
    batch_size = 32

    def __init__(self, model: str, endpoint: Endpoint) -> None:
        self.name = f"openai/{model}"
        self._model = model
        self._endpoint = endpoint
        self._client = httpx2.Client(headers=endpoint.headers, trust_env=not endpoint.is_local)

    def embed(self, texts: Sequence[str], *, as_query: bool) -> Sequence[Sequence[float]]:
        body: dict[str, object] = {"model": self._model, "input": list(texts)}
        if self._model.startswith(_SHORTENED_MODELS):
            body["dimensions"] = _DIMENSIONS
        seconds = QUERY_TIMEOUT_SECONDS if as_query else DOCUMENT_TIMEOUT_SECONDS
        try:
            response = self._client.post(
                f"{self._endpoint.url}/embeddings", json=body, timeout=seconds
            )
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise self._endpoint.silence(self.name, error) from error
        if not response.is_success:
            raise self._endpoint.refusal(self.name, response.status_code, response.text)
        try:
            reply = _Reply.model_validate_json(response.content)
        except ValidationError as error:
            raise UnavailableError(
                f"{self.name} answered with no embeddings. Check OPENAI_BASE_URL."
            ) from error
        return [item.embedding for item in sorted(reply.data, key=lambda item: item.index)]


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _OpenAIReply(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: Usage | None = None


class OpenAILlm:
    def __init__(self, choice: LlmChoice) -> None:
        self._choice = choice

    def complete(self, instructions: str, material: str, max_tokens: int) -> Completion:
        choice = self._choice
        # OpenAI's newer models refuse the old field, and Ollama knows only that one.
        openai_model = choice.endpoint.host == "api.openai.com" or choice.model.startswith(
            ("gpt-5", "gpt-6")
        )
        body: dict[str, object] = {
            "max_completion_tokens" if openai_model else "max_tokens": max_tokens,
            "messages": [
                {"role": "system", "content": instructions},
                {"role": "user", "content": material},
            ],
        }
        try:
            as_json = body | {"response_format": {"type": "json_object"}}
            reply = post_chat(choice, "chat/completions", {}, as_json, _OpenAIReply)
        except RefusedTextError as error:
            if not re.search(r"response_format|json_object", str(error)):
                raise
            # LM Studio has no such format. The instructions ask for JSON anyway.
            reply = post_chat(choice, "chat/completions", {}, body, _OpenAIReply)
        first, tokens = reply.choices[0], reply.usage.total_tokens if reply.usage else 0
        return Completion(first.message.content or "", tokens, first.finish_reason == "length")
