"""What every provider of embeddings or text offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from agentmemory.providers.endpoints import Endpoint


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    # In and out, as the provider counted them; 0 if it did not say.
    tokens: int
    # Whether it stopped at the limit on its length, which a model's thinking counts towards.
    is_cut_short: bool


class Llm(Protocol):
    def complete(self, instructions: str, material: str, max_tokens: int) -> Completion:
        """Ask once for a JSON reply. Raises `UnavailableError` if none comes."""


@dataclass(frozen=True, slots=True)
class LlmChoice:
    endpoint: Endpoint
    model: str
    # Whether the user named the model.
    is_named: bool
    timeout: float

    @property
    def name(self) -> str:
        return f"{self.endpoint.vendor}/{self.model}"


DOCUMENT_TIMEOUT_SECONDS = 60
# A search waits this long for a remote model, and then answers from keywords.
QUERY_TIMEOUT_SECONDS = 2


class EmbeddingProvider(Protocol):
    name: str
    batch_size: int

    def embed(self, texts: Sequence[str], *, as_query: bool) -> Sequence[Sequence[float]]:
        """Return a vector for each text, or raise UnavailableError."""
