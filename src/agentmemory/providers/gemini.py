"""Gemini: embeddings at 768 dimensions, and text."""

from collections.abc import Sequence

import httpx2
from google import genai
from google.genai import errors, types

from agentmemory.common.errors import UnavailableError
from agentmemory.providers.base import (
    DOCUMENT_TIMEOUT_SECONDS,
    QUERY_TIMEOUT_SECONDS,
    REFUSAL_STATUSES,
    Completion,
    LlmChoice,
    RefusedTextError,
)

DEFAULT_MODEL = "gemini-embedding-2"
_DIMENSIONS = 768


class GeminiEmbeddings:
    batch_size = 50

    def __init__(self, model: str, key: str, base_url: str | None) -> None:
        self.name = f"gemini/{model}"
        self._model = model
        self._client = genai.Client(api_key=key, http_options=types.HttpOptions(base_url=base_url))

    def embed(self, texts: Sequence[str], *, as_query: bool) -> Sequence[Sequence[float]]:
        seconds = QUERY_TIMEOUT_SECONDS if as_query else DOCUMENT_TIMEOUT_SECONDS
        config = types.EmbedContentConfig(
            output_dimensionality=_DIMENSIONS,
            http_options=types.HttpOptions(timeout=seconds * 1000),
        )
        # The first model takes its task as a field, and later ones as a prefix.
        prefix = "task: search result | query: " if as_query else "title: none | text: "
        if self._model.endswith("-001"):
            prefix, config.task_type = "", "RETRIEVAL_QUERY" if as_query else "RETRIEVAL_DOCUMENT"
        # A list of plain strings would come back as one merged vector.
        contents: list[types.ContentUnion] = [
            types.Content(parts=[types.Part(text=prefix + text)]) for text in texts
        ]
        try:
            reply = self._client.models.embed_content(
                model=self._model, contents=contents, config=config
            )
        except errors.APIError as error:
            kind = RefusedTextError if error.code in REFUSAL_STATUSES else UnavailableError
            raise kind(f"{self.name} answered {error.code}: {error.message}") from error
        except (httpx2.HTTPError, ValueError) as error:
            raise UnavailableError(f"{self.name} gave no usable answer: {error}") from error
        return [embedding.values or [] for embedding in reply.embeddings or []]


class GeminiLlm:
    def __init__(self, choice: LlmChoice) -> None:
        self._choice = choice

    def complete(self, instructions: str, material: str, max_tokens: int) -> Completion:
        choice = self._choice
        options = types.HttpOptions(base_url=choice.base_url, timeout=int(choice.timeout * 1000))
        config = types.GenerateContentConfig(
            system_instruction=instructions,
            response_mime_type="application/json",
            max_output_tokens=max_tokens,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        try:
            with genai.Client(api_key=choice.secret, http_options=options) as client:
                reply = client.models.generate_content(
                    model=choice.model, contents=material, config=config
                )
        except errors.APIError as error:
            kind = RefusedTextError if error.code in REFUSAL_STATUSES else UnavailableError
            raise kind(f"{choice.name} answered {error.code}: {error.message}") from error
        except (httpx2.HTTPError, ValueError) as error:
            raise UnavailableError(f"{choice.name} gave no usable answer: {error}") from error
        usage = reply.usage_metadata
        return Completion(reply.text or "", (usage.total_token_count if usage else 0) or 0)
