"""OpenAI, or a compatible endpoint such as Ollama: embeddings and text."""

from collections.abc import Sequence

import httpx2
from pydantic import BaseModel, Field, ValidationError

from agentmemory.client.transport import is_loopback_url
from agentmemory.common.errors import UnavailableError
from agentmemory.providers.base import (
    DOCUMENT_TIMEOUT_SECONDS,
    QUERY_TIMEOUT_SECONDS,
    REFUSAL_STATUSES,
    Completion,
    LlmChoice,
    RefusedTextError,
)
from agentmemory.providers.http_chat import Usage, post_chat

DEFAULT_MODEL = "text-embedding-3-small"
_DEFAULT_URL = "https://api.openai.com/v1"
# OpenAI's own models can be shortened with little loss; other servers may refuse the field.
_SHORTENED_MODELS, _DIMENSIONS = "text-embedding-3", 768


class _Embedding(BaseModel):
    index: int = 0
    embedding: list[float]


class _Reply(BaseModel):
    data: list[_Embedding]


class OpenAIEmbeddings:
    batch_size = 32

    def __init__(self, model: str, key: str | None, base_url: str | None) -> None:
        self.name = f"openai/{model}"
        self._model = model
        url = base_url or _DEFAULT_URL
        self._client = httpx2.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            trust_env=not is_loopback_url(url),
        )

    def embed(self, texts: Sequence[str], *, as_query: bool) -> Sequence[Sequence[float]]:
        body: dict[str, object] = {"model": self._model, "input": list(texts)}
        if self._model.startswith(_SHORTENED_MODELS):
            body["dimensions"] = _DIMENSIONS
        seconds = QUERY_TIMEOUT_SECONDS if as_query else DOCUMENT_TIMEOUT_SECONDS
        try:
            response = self._client.post("embeddings", json=body, timeout=seconds)
        except httpx2.HTTPError as error:
            raise UnavailableError(f"{self.name} did not answer: {error}") from error
        if not response.is_success:
            status = response.status_code
            kind = RefusedTextError if status in REFUSAL_STATUSES else UnavailableError
            raise kind(f"{self.name} answered {status}: {' '.join(response.text.split())[:200]}")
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


class _OpenAIReply(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: Usage | None = None


class OpenAILlm:
    def __init__(self, choice: LlmChoice) -> None:
        self._choice = choice

    def complete(self, instructions: str, material: str, max_tokens: int) -> Completion:
        base = (self._choice.base_url or _DEFAULT_URL).rstrip("/")
        # OpenAI's newer models refuse the old field, and Ollama knows only that one.
        openai_model = base == _DEFAULT_URL or self._choice.model.startswith(("gpt-5", "gpt-6"))
        body = {
            "max_completion_tokens" if openai_model else "max_tokens": max_tokens,
            "response_format": {"type": "json_object"},
            "messages": [
                {"role": "system", "content": instructions},
                {"role": "user", "content": material},
            ],
        }
        reply = post_chat(self._choice, f"{base}/chat/completions", {}, body, _OpenAIReply)
        tokens = reply.usage.total_tokens if reply.usage else 0
        return Completion(reply.choices[0].message.content or "", tokens)
