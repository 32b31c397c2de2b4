"""Embeddings from OpenAI, or from a compatible endpoint such as Ollama."""

from collections.abc import Sequence

import httpx2
from pydantic import BaseModel, ValidationError

from agentmemory.client.transport import is_loopback_url
from agentmemory.common.errors import UnavailableError
from agentmemory.search.embedder import (
    DOCUMENT_TIMEOUT_SECONDS,
    QUERY_TIMEOUT_SECONDS,
    REFUSAL_STATUSES,
    RefusedTextError,
)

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
