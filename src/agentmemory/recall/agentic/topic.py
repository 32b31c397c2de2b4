"""How close each hit is to what a question asks, apart from whom it asks about.

A model hears mostly the name in "Which queues does Billing use?". Among hits that all hold that
name, the rest of the question is what tells them apart.
"""

import re
from collections.abc import Sequence

import numpy as np

from agentmemory.core.workspace import Call
from agentmemory.search.embeddings import Embeddings
from agentmemory.search.service import Hit

_NAME = re.compile(r"(?<=\s)([A-Z][a-z]+)(?:['’]s)?(?![\w'’/-]|\.\w)")
_COMMON = 1 / 3


def topic_of(question: str, texts: Sequence[str]) -> str:
    """The question without the names that many of these texts hold."""

    def unless_common(name: re.Match[str]) -> str:
        return "" if sum(name[1] in text for text in texts) > _COMMON * len(texts) else name[0]

    topic = _NAME.sub(unless_common, question)
    return " ".join(topic.split())


def closeness(call: Call, question: str, hits: Sequence[Hit]) -> dict[str, float]:
    """By id, a share of the closest. A hit is absent if the model has no opinion of it."""
    embeddings = call.workspace.service(Embeddings)
    compared = {hit.line.seq: hit.record.id for hit in hits if hit.similarity is not None}
    if len(compared) < 2 or (embedder := embeddings.embedder) is None:
        return {}
    topic = embeddings.query_vector(topic_of(question, [hit.document.text for hit in hits]))
    stored = call.workspace.store.vectors.read(embedder.model, list(compared))
    if topic is None or not stored:
        return {}
    vectors = np.array([np.frombuffer(each, np.int8) for each in stored.values()], np.float32)
    cosines = vectors @ topic / np.linalg.norm(vectors, axis=1)
    lead = (cosines - embedder.unrelated_cosine).clip(0)
    shares = (lead / lead.max()).tolist() if lead.any() else []
    return {compared[seq]: share for seq, share in zip(stored, shares, strict=False)}
