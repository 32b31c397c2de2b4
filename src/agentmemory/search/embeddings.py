"""Embeds records in the background and queries on demand. Any failure leaves keyword search."""

import logging
import time
from collections.abc import Sequence

from agentmemory.common.errors import UnavailableError
from agentmemory.common.redaction import redact
from agentmemory.core.extension_points import health_section
from agentmemory.core.health import HealthProblem, HealthSection
from agentmemory.core.jobs import Worker, job
from agentmemory.core.workspace import Call, Service, Workspace
from agentmemory.providers.choice import choose_embeddings, open_embeddings
from agentmemory.providers.endpoints import RefusedTextError
from agentmemory.providers.local import NoRuntimeError
from agentmemory.search.embedder import Embedder, Vectors
from agentmemory.search.index.vectors import pack
from agentmemory.search.live_index import LiveIndex
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Record
from agentmemory.store.row import Change

log = logging.getLogger(__name__)

_EMBEDDED_CHARACTERS = 2000
# After a failed query, searches skip the provider for this long.
_REST_SECONDS = 30
# Embedding waits for a gap in the writes, but not for ever.
_QUIET_SECONDS, _LONGEST_WAIT_SECONDS = 0.05, 2
_NEVER_GIVE_UP = 1_000_000


class Embeddings(Service):
    """Embeds records and queries. The backlog is one job: a job a record would slow capture."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.source = choose_embeddings(workspace.settings, workspace.store.vectors.holds_any_from)
        self.enabled = self.source != "off"
        self.embedder: Embedder | None = None
        self.last_error: str | None = None
        self.refused: set[int] = set()
        self._queued = False
        self._last_write = self._resting_until = self._connect_after = 0.0
        self._heard = self._has_queued = False
        if self.enabled:
            workspace.store.listeners.append(self._note)
            # No write here: a thread with the write lock may be waiting to build a service.
            workspace.service(Worker).chores["embedding"].append(self._keep_up)

    def start(self) -> None:
        if self.enabled:
            self._queue()

    @property
    def is_ready(self) -> bool:
        return self.embedder is not None and time.monotonic() >= self._resting_until

    def query_vector(self, text: str) -> Vectors | None:
        if self.embedder is None or not self.is_ready:
            return None
        try:
            vector = self.embedder.query(redact(text)[:_EMBEDDED_CHARACTERS])
        except UnavailableError as error:
            self.last_error = redact(str(error))
            self._resting_until = time.monotonic() + _REST_SECONDS
            log.warning("Searching by keywords alone for now: %s", self.last_error)
            return None
        if self._resting_until:
            self.last_error, self._resting_until = None, 0
        return vector

    def embed_backlog(self) -> None:
        live, stopping = self.workspace.service(LiveIndex), self.workspace.service(Worker).stopping
        try:
            embedder = self.embedder or self._connect()
            while seqs := self._next_batch(embedder):
                if stopping.is_set():
                    return
                self._embed(embedder, seqs)
                live.refresh(seqs)
                self.last_error = None
                self._wait_for_quiet()
        except NoRuntimeError as error:
            self.enabled, self.last_error = False, str(error)
            log.warning("Searching by keywords alone. %s", error)
            return
        except UnavailableError as error:
            self.last_error = redact(str(error))
            raise
        self._queued = False
        if self._next_batch(embedder):  # Written since the last look.
            self._queue()

    def _connect(self) -> Embedder:
        embedder = Embedder(open_embeddings(self.workspace.settings, self.source))
        self.workspace.service(LiveIndex).use_model(embedder.model, embedder.dimensions)
        self.embedder, self.last_error = embedder, None
        return embedder

    def _next_batch(self, embedder: Embedder) -> list[int]:
        size = embedder.provider.batch_size
        waiting = self.workspace.service(LiveIndex).without_vectors(size + len(self.refused))
        return [seq for seq in waiting if seq not in self.refused][:size]

    def _embed(self, embedder: Embedder, seqs: Sequence[int]) -> None:
        texts = self._texts(seqs)
        # Indexed but unreadable, such as a kind from a newer release.
        self.refused.update(set(seqs) - texts.keys())
        if not texts:
            return
        try:
            made = embedder.documents(list(texts.values()))
        except RefusedTextError as error:
            Embedder(embedder.provider)  # Raises if the provider refuses every text.
            if len(texts) == 1:
                log.warning("One record stays without a vector: %s", redact(str(error)))
                self.refused.update(texts)
            else:
                self._embed(embedder, seqs[: len(seqs) // 2])
                self._embed(embedder, seqs[len(seqs) // 2 :])
            return
        store = self.workspace.store
        with store.write("embed_records", "system", durable=False):
            # A record may have been edited or forgotten while the model ran.
            now = self._texts(seqs)
            pairs = zip(texts, made, strict=True)
            packed = {seq: pack(vector) for seq, vector in pairs if now.get(seq) == texts[seq]}
            store.vectors.write(embedder.model, packed)

    def _texts(self, seqs: Sequence[int]) -> dict[int, str]:
        records = self.workspace.store.records.numbered(Record, Query(seqs=seqs, states=ALL_STATES))
        documents = {seq: record.document() for seq, record in records.items()}
        return {
            seq: each.full_text()[:_EMBEDDED_CHARACTERS] for seq, each in documents.items() if each
        }

    def _wait_for_quiet(self) -> None:
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        while time.monotonic() < min(self._last_write + _QUIET_SECONDS, deadline):
            time.sleep(_QUIET_SECONDS)

    def _note(self, changes: Sequence[Change]) -> None:
        if any(change.new_terms for change in changes):
            self._last_write = time.monotonic()
            if self.workspace.store.is_shared:
                self._heard = True
            elif not self._queued:
                self._queue()

    def _keep_up(self) -> None:
        """Any one server may take the job, but each needs the model for its own queries."""
        store = self.workspace.store
        if not self._has_queued:
            self._queue()
        if not store.is_shared:
            return
        store.catch_up()
        if self.enabled and self._heard and not store.jobs.queued("embed_records"):
            self._queue()
        serving = self.enabled and self.workspace.service(Worker).is_running
        if serving and self.embedder is None and time.monotonic() >= self._connect_after:
            self._connect_after = time.monotonic() + _REST_SECONDS
            try:
                self._connect()
            except (NoRuntimeError, UnavailableError) as error:
                self.enabled = not isinstance(error, NoRuntimeError)
                self.last_error = redact(str(error))

    def _queue(self) -> None:
        self._queued, self._has_queued, self._heard = True, True, False
        with self.workspace.store.write("embed_records", "system", durable=False) as transaction:
            transaction.enqueue("embed_records")


@job(lane="embedding", attempts=_NEVER_GIVE_UP)
def embed_records(call: Call, key: str) -> None:
    embeddings = call.workspace.service(Embeddings)
    if embeddings.enabled:
        embeddings.embed_backlog()


@health_section("search")
def _search_health(call: Call) -> HealthSection:
    embeddings, live = call.workspace.service(Embeddings), call.workspace.service(LiveIndex)
    records, embedded = live.counts()
    data = {
        "mode": "hybrid" if embeddings.is_ready else "keyword",
        "embeddings": call.settings.embeddings,
        "model": embeddings.embedder.model if embeddings.embedder else None,
        "warm": live.is_warm,
        "records": records,
        "embedded": embedded,
        "memoryMb": round(live.nbytes / 1e6, 2),
        "budgetMb": call.settings.index_megabytes,
        "lastError": embeddings.last_error,
    }
    problems = []
    if embeddings.last_error and not embeddings.enabled:
        message = f"Search relies on keywords. {embeddings.last_error}"
        remedy = "Install it with pip, or set AGENTMEMORY_EMBEDDINGS to a provider or off."
        problems.append(HealthProblem(message, remedy, "notice"))
    elif embeddings.last_error:
        message = (
            f"Embeddings are unavailable, so search relies on keywords. {embeddings.last_error}"
        )
        remedy = (
            "The server keeps trying. Check the network, the key and AGENTMEMORY_EMBEDDING_MODEL, "
            "or set AGENTMEMORY_EMBEDDINGS=off."
        )
        problems.append(HealthProblem(message, remedy))
    if refused := len(embeddings.refused):
        message = f"The embedding model refused {refused} records."
        problems.append(HealthProblem(message, "Keyword search still finds them.", "notice"))
    return HealthSection(data, problems)
