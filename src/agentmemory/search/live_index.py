"""Keeps one tenant's in-memory search index in step with its store."""

import logging
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from agentmemory.common.allocator import release_freed_memory
from agentmemory.common.errors import StorageError
from agentmemory.core.jobs import job
from agentmemory.core.workspace import Call, Service, Workspace
from agentmemory.search.index.search_index import SearchIndex
from agentmemory.store.results import Change

log = logging.getLogger(__name__)

_LANGUAGE_KEY = "keyword_language"
_BATCH = 1000
# A search loads this many changes itself. Further behind, FTS5 answers while the index warms.
_MOST_LOADED_BY_A_SEARCH = 5000
_IDLE_SECONDS = 2
# Lets the first requests after a start go ahead of the warm-up.
_HEAD_START_SECONDS = 0.3
# A stream of searches slows the warm-up, but cannot stop it.
_LONGEST_PAUSE_SECONDS = 0.2


class LiveIndex(Service):
    """A commit only notes its seqs. They are read back from the store before the next search,
    so a search sees every acknowledged write and no forgotten record."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._store = workspace.store
        self._index = SearchIndex()
        self._lock = threading.RLock()
        self._changed: deque[int] = deque()
        self._searches: list[int] = []
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._follow, name="search-index", daemon=True)
        workspace.store.listeners.append(self._note)
        workspace.store.hiding_listeners.append(self.refresh)
        self._unloaded = range(1, self._store.records.last_seq() + 1)

    def start(self) -> None:
        self._thread.start()
        store, language = self.workspace.store, self.workspace.settings.language
        if (store.meta(_LANGUAGE_KEY) or "english") != language:
            with store.write("change_language", "system", durable=False) as transaction:
                transaction.enqueue("change_language")

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()

    @property
    def is_warm(self) -> bool:
        return len(self._unloaded) + len(self._changed) <= _MOST_LOADED_BY_A_SEARCH

    @contextmanager
    def current(self) -> Iterator[SearchIndex]:
        """Lend the index, up to date and to this thread alone."""
        self._catch_up()
        with self._lock:
            yield self._index

    @contextmanager
    def ahead_of_loading(self) -> Iterator[None]:
        """Hold back the warm-up, which would otherwise take turns with a search for the CPU."""
        self._searches.append(threading.get_ident())
        try:
            yield
        finally:
            self._searches.remove(threading.get_ident())

    def use_model(self, model: str, dimensions: int) -> None:
        """Load the stored vectors of a model, and keep doing so for records that come later."""
        with self.current() as index:
            index.use_vectors(model, dimensions)
            seqs = index["seq"][index["present"]]
        for start in range(0, len(seqs), _BATCH):
            with self._lock:
                self._load_vectors(seqs[start : start + _BATCH].tolist())
        release_freed_memory()

    def without_vectors(self, count: int) -> list[int]:
        """The next records to embed: saved knowledge, then conversation, then the newest."""
        with self.current() as index:
            rows = np.flatnonzero(index["present"] & ~index["embedded"])
            saved, turn = ~index["captured"][rows], index["turn"][rows]
            ordered = np.concatenate([rows[~saved & ~turn], rows[turn], rows[saved]])
            return list(index["seq"][ordered[-count:]][::-1].tolist())

    def refresh(self, seqs: Sequence[int]) -> None:
        self._changed.extend(seqs)

    def counts(self) -> tuple[int, int]:
        """How many records are loaded, and how many of them have a vector."""
        with self._lock:
            return int(self._index["present"].sum()), int(self._index["embedded"].sum())

    def _note(self, changes: Sequence[Change]) -> None:
        # A new record with no terms is not searchable. Any other change may alter its scope.
        self._changed.extend(each.seq for each in changes if each.terms or not each.created)

    def _follow(self) -> None:
        if not self._stopping.wait(_HEAD_START_SECONDS):
            # Loads the stemmer, so that the first hook event does not wait for it.
            self.workspace.store.analyze("warming")
        pause = 0
        while not self._stopping.wait(pause):
            pause, was_warm = _IDLE_SECONDS, self.is_warm
            try:
                self._catch_up()
            except StorageError as error:
                log.error("The search index is behind: %s", error)
            if not was_warm:
                release_freed_memory()

    def _catch_up(self) -> None:
        # Only what is waiting now, or a busy writer could keep a search here for ever.
        waiting = len(self._unloaded) + len(self._changed)
        while waiting > 0 and not self._stopping.is_set():
            with self._lock:
                if self._unloaded:
                    seqs = list(self._unloaded[:_BATCH])
                    self._load(seqs)
                    self._unloaded = self._unloaded[_BATCH:]
                else:
                    seqs = [self._changed.popleft() for _ in range(min(_BATCH, len(self._changed)))]
                    try:
                        self._load(sorted(set(seqs)))
                    except StorageError:
                        self._changed.extend(seqs)
                        raise
            waiting -= len(seqs) or waiting
            self._give_way()

    def _give_way(self) -> None:
        deadline = time.monotonic() + _LONGEST_PAUSE_SECONDS
        while self._searches and not self.is_warm and time.monotonic() < deadline:
            time.sleep(0.005)

    def _load(self, seqs: list[int]) -> None:
        records = self._store.records.keywords(seqs)
        found = [record.seq for record in records]
        self._index.remove(set(seqs).difference(found))
        self._index.put(records)
        self._load_vectors(found)

    def _load_vectors(self, seqs: list[int]) -> None:
        if self._index.vectors and seqs:
            stored = self._store.vectors.read(self._index.vectors.model, seqs)
            self._index.put_vectors(seqs, stored)


@job()
def change_language(call: Call, key: str) -> None:
    """Rebuild the keywords, since stems from another language would not match the queries'."""
    call.workspace.store.rebuild_indexes()
    call.workspace.store.set_meta(_LANGUAGE_KEY, call.settings.language)
