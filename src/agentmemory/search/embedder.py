"""Text as unit vectors, from whichever provider is set."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agentmemory.common.errors import UnavailableError
from agentmemory.providers.base import EmbeddingProvider
from agentmemory.providers.endpoints import RefusedTextError
from agentmemory.providers.local import MULTILINGUAL_MODEL

Vectors = NDArray[np.float32]


_PROBE_QUERY = "how deep to plant spring bulbs"
_PROBE_DOCUMENTS = (
    "The migration adds an index to the orders table.",
    "TypeError: cannot read properties of undefined",
    "Release builds are signed in the deploy pipeline.",
)
# The first probe in Russian, Chinese and German, each beside an unrelated sentence.
_TRANSLATED_PROBES = (
    ("Миграция добавляет индекс в таблицу заказов.", "Весной луковицы сажают глубоко в землю."),
    ("这次迁移给订单表添加了一个索引。", "春天的球根花卉应该种得深一些。"),
    ("Die Migration legt für die Bestellungen einen Index an.", "Die Tulpen blühen erst im Mai."),
)
_CLEAR_LEAD = 0.02
# This model finds any two texts about software more alike than the probes show.
_LEAST_UNRELATED = {f"local/{MULTILINGUAL_MODEL}": 0.1}


class Embedder:
    """A provider that has answered at least once, so that its vectors' size is known."""

    def __init__(self, provider: EmbeddingProvider) -> None:
        self.provider = provider
        self.dimensions = 0
        probes = self.documents(_PROBE_DOCUMENTS)
        self.dimensions = probes.shape[1]
        self.model = f"{provider.name}@{self.dimensions}"
        # Near 0 for MiniLM but far higher for other models, so relevance is measured from it.
        cosines = probes @ self.query(_PROBE_QUERY)
        self.unrelated_cosine = float(
            np.clip(cosines.mean(), _LEAST_UNRELATED.get(provider.name, 0), 0.9)
        )
        # An English model finds any two texts in another language alike, whatever they say.
        pairs = self.documents([text for pair in _TRANSLATED_PROBES for text in pair])
        translated, unrelated = pairs[::2], pairs[1::2]
        is_read = translated @ probes[0] > (translated * unrelated).sum(axis=1) + _CLEAR_LEAD
        self.is_multilingual = bool(2 * is_read.sum() > len(is_read))

    def documents(self, texts: Sequence[str]) -> Vectors:
        return self._unit_vectors(self.provider.embed(texts, as_query=False), len(texts))

    def query(self, text: str) -> Vectors:
        return np.asarray(self._unit_vectors(self.provider.embed([text], as_query=True), 1)[0])

    def _unit_vectors(self, answer: Sequence[Sequence[float]], count: int) -> Vectors:
        sizes = {len(vector) for vector in answer}
        if len(answer) != count or len(sizes) != 1 or self.dimensions not in {0, *sizes}:
            raise UnavailableError(
                f"{self.provider.name} gave {len(answer)} vectors of sizes {sorted(sizes)} for "
                f"{count} texts. If its model changed, restart the server."
            )
        vectors = np.array(answer, np.float32)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        if not (np.isfinite(lengths) & (lengths > 0)).all():
            raise RefusedTextError(f"{self.provider.name} gave an empty or invalid vector.")
        return np.asarray(vectors / lengths)
