"""Gives a question its vector, which the local model makes while the words are being looked up."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from agentmemory.core.workspace import Call, Service
from agentmemory.search.embedder import Vectors
from agentmemory.search.embeddings import Embeddings
from agentmemory.search.rank.question import Question

# A search waits for such a vector with the index locked, so it must come within milliseconds.
_LONGEST_EMBEDDED_BESIDE = 300
_beside = ThreadPoolExecutor(4, "search-vector")


class QueryVectors(Service):
    """One request may search several times for a text, and pays for its vector once."""

    _last: tuple[Call, str, Future[Vectors | None]] | None = None

    def added_to(self, question: Question, call: Call) -> Question:
        embedder = self.workspace.service(Embeddings).embedder
        if embedder is None or not (embedder.is_multilingual or question.is_english):
            return question
        last = self._last
        if last is None or last[0] is not call or last[1] != question.text:
            last = self._last = call, question.text, self._embed(question.text)
        return replace(
            question,
            embedding=last[2],
            unrelated_cosine=embedder.unrelated_cosine,
            english_model=not embedder.is_multilingual,
        )

    def _embed(self, text: str) -> Future[Vectors | None]:
        embeddings = self.workspace.service(Embeddings)
        if embeddings.source == "local" and len(text) <= _LONGEST_EMBEDDED_BESIDE:
            return _beside.submit(embeddings.query_vector, text)
        made: Future[Vectors | None] = Future()
        made.set_result(embeddings.query_vector(text))
        return made
