"""What every provider of embeddings or text offers, and how one refuses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from pydantic import SecretStr

from agentmemory.common.errors import UnavailableError

LlmVendor = Literal["anthropic", "gemini", "openai"]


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
    provider: LlmVendor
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


DOCUMENT_TIMEOUT_SECONDS = 60
# A search waits this long for a remote model, and then answers from keywords.
QUERY_TIMEOUT_SECONDS = 2
# Statuses with which a provider may be refusing one text, not all of them.
REFUSAL_STATUSES = (400, 413, 422)


class RefusedTextError(UnavailableError):
    """The provider called the request bad, which may be down to one of its texts."""


class EmbeddingProvider(Protocol):
    name: str
    batch_size: int

    def embed(self, texts: Sequence[str], *, as_query: bool) -> Sequence[Sequence[float]]:
        """Return a vector for each text, or raise UnavailableError."""
