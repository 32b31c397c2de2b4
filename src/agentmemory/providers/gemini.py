"""Gemini: embeddings at 768 dimensions, and text."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import httpx2
from google import genai
from google.genai import errors, types

from agentmemory.common.errors import UnavailableError
from agentmemory.providers.base import (
    DOCUMENT_TIMEOUT_SECONDS,
    QUERY_TIMEOUT_SECONDS,
    Completion,
    LlmChoice,
)
from agentmemory.providers.endpoints import Endpoint

DEFAULT_MODEL = "gemini-embedding-2"
_DIMENSIONS = 768
_SHORTEST_DEADLINE_SECONDS = 10


def _client(endpoint: Endpoint) -> genai.Client:
    # Left unsaid, GOOGLE_GENAI_USE_VERTEXAI in the shell would send everything to Vertex AI.
    options = types.HttpOptions(base_url=endpoint.url)
    return genai.Client(vertexai=False, api_key=endpoint.secret, http_options=options)


def _waiting(seconds: float) -> types.HttpOptions:
    """The library would pass our timeout on as a deadline, and the service refuses a short one."""
    deadline = str(max(math.ceil(seconds), _SHORTEST_DEADLINE_SECONDS))
    return types.HttpOptions(timeout=int(seconds * 1000), headers={"X-Server-Timeout": deadline})


@contextmanager
def _translated_errors(endpoint: Endpoint, name: str) -> Iterator[None]:
    try:
        yield
    except errors.APIError as error:
        raise endpoint.refusal(name, error.code, str(error.message)) from error
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise endpoint.silence(name, error) from error
    except ValueError as error:
        raise UnavailableError(f"{name} gave no usable answer: {error}") from error


class GeminiEmbeddings:
    batch_size = 50

    def __init__(self, model: str, endpoint: Endpoint) -> None:
        self.name = f"gemini/{model}"
        self._model = model
        self._endpoint = endpoint
        self._client = _client(endpoint)

    def embed(self, texts: Sequence[str], *, as_query: bool) -> Sequence[Sequence[float]]:
        seconds = QUERY_TIMEOUT_SECONDS if as_query else DOCUMENT_TIMEOUT_SECONDS
        config = types.EmbedContentConfig(
            output_dimensionality=_DIMENSIONS,
            http_options=_waiting(seconds),
        )
        # The first model takes its task as a field, and later ones as a prefix.
        prefix = "task: search result | query: " if as_query else "title: none | text: "
        if self._model.endswith("-001"):
            prefix, config.task_type = "", "RETRIEVAL_QUERY" if as_query else "RETRIEVAL_DOCUMENT"
        # A list of plain strings would come back as one merged vector.
        contents: list[types.ContentUnion] = [
            types.Content(parts=[types.Part(text=prefix + text)]) for text in texts
        ]
        with _translated_errors(self._endpoint, self.name):
            reply = self._client.models.embed_content(
                model=self._model, contents=contents, config=config
            )
        return [embedding.values or [] for embedding in reply.embeddings or []]


class GeminiLlm:
    def __init__(self, choice: LlmChoice) -> None:
        self._choice = choice

    def complete(self, instructions: str, material: str, max_tokens: int) -> Completion:
        choice = self._choice
        config = types.GenerateContentConfig(
            http_options=_waiting(choice.timeout),
            system_instruction=instructions,
            response_mime_type="application/json",
            max_output_tokens=max_tokens,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        with _translated_errors(choice.endpoint, choice.name), _client(choice.endpoint) as client:
            reply = client.models.generate_content(
                model=choice.model, contents=material, config=config
            )
        tokens = reply.usage_metadata.total_token_count if reply.usage_metadata else 0
        endings = [candidate.finish_reason for candidate in reply.candidates or []]
        return Completion(reply.text or "", tokens or 0, types.FinishReason.MAX_TOKENS in endings)
