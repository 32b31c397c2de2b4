"""Keeps one tenant's in-memory search index in step with its store, and within the budget."""

import logging
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from agentmemory.common.allocator import release_freed_memory
from agentmemory.common.clock import from_millis
from agentmemory.common.errors import StorageError
from agentmemory.core.workspace import Service, Workspace
from agentmemory.search.backlog import Backlog
from agentmemory.search.index.budget import shared_budget
from agentmemory.search.index.shard import Shard
from agentmemory.search.index.vectors import StoredVectors
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Record
from agentmemory.store.row import Change

log = logging.getLogger(__name__)

_BATCH = 1000
# A search loads this many records itself. Further behind, FTS5 answers while the index warms.
_MOST_LOADED_BY_A_SEARCH = 5000
# For one project of a team's store, whose many projects come and go. PostgreSQL answers meanwhile.
_MOST_LOADED_FOR_A_TEAM = 500
_MOST_SHARDS = 64
# A shard keeps whole vectors in at most this share of the budget, and reads the others as needed.
_WHOLE_VECTORS = 1 / 16
# A write this fresh means that an agent is at work in its project, and will search it soon.
_LIVE = timedelta(minutes=5)
_IDLE_SECONDS = 2
# Lets the first requests after a start go ahead of the warm-up.
_HEAD_START_SECONDS = 0.3
# A stream of searches slows the warm-up, but cannot stop it.
_LONGEST_PAUSE_SECONDS = 0.2


class LiveIndex(Service):
    """One shard serves every search while the whole store fits. Else each project in use has one.

    A commit only notes its seqs. They are read back from the store before the next search, so a
    search sees every acknowledged write and no forgotten record.
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._store = workspace.store
        self.budget = shared_budget(workspace.settings.home, workspace.settings.index_megabytes)
        self._lock = threading.RLock()
        self._shards: dict[str | None, Shard] = {}
        # Projects with a live write, for which a shard is to be opened.
        self._wanted: set[str] = set()
        self._searched_whole = self._has_searched = False
        self.vectors: StoredVectors | None = None
        self._backlog: Backlog | None = None
        self._changed: deque[int] = deque()
        self._searches: list[int] = []
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._follow, name="search-index", daemon=True)
        workspace.store.listeners.append(self._note)
        workspace.store.hiding_listeners.append(self.refresh)
        self._open(None)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()
        for shard in self._all():
            self.drop(shard)

    @property
    def is_warm(self) -> bool:
        return all(map(self._is_near, self._all()))

    @property
    def nbytes(self) -> int:
        """This tenant's part of the budget."""
        return sum(shard.nbytes for shard in self._all())

    @contextmanager
    def current(self, project: str | None = None) -> Iterator[Shard | None]:
        """Lend the shard for a project's search, up to date and to this thread alone.

        None if it is too far behind. It then loads in the background.
        """
        shard = self._serving(project)
        if is_near := self._is_near(shard):
            self._catch_up(shard)
        with self._lock:
            # It may have been dropped meanwhile, and so have missed a write.
            yield shard if is_near and self._is_open(shard) else None
            shard.nbytes = shard.index.nbytes

    def is_ready_for(self, project: str | None) -> bool:
        return self._is_near(self._serving(project))

    @contextmanager
    def ahead_of_loading(self) -> Iterator[None]:
        """Hold back the warm-up, which would otherwise take turns with a search for the CPU."""
        self._searches.append(threading.get_ident())
        try:
            yield
        finally:
            self._searches.remove(threading.get_ident())
            self._has_searched = True

    def use_model(self, model: str, dimensions: int) -> None:
        """Load the stored vectors of a model, and keep doing so for records that come later."""
        most_kept = int(self.budget.limit * _WHOLE_VECTORS) // dimensions
        with self._lock:
            self.vectors = StoredVectors(self._store.vectors, model, dimensions, most_kept)
            self._backlog = Backlog(self._store, model)
            held = {}
            for shard in self._all():
                shard.index.use_vectors(self.vectors)
                held[shard] = shard.index["seq"][shard.index["present"]]
        for shard, seqs in held.items():
            for start in range(0, len(seqs), _BATCH):
                with self._lock:
                    shard.index.load_vectors(seqs[start : start + _BATCH].tolist())
                    shard.nbytes = shard.index.nbytes
                self.budget.enforce()
        release_freed_memory()

    def without_vectors(self, count: int) -> list[int]:
        """The next records to embed: saved knowledge, then conversation, then the newest."""
        for shard in filter(self._is_near, self._all()):
            self._catch_up(shard)
        return self._backlog.first(count) if self._backlog else []

    def refresh(self, seqs: Sequence[int]) -> None:
        self._changed.extend(seqs)

    def counts(self) -> tuple[int, int]:
        """How many records are in memory, and how many of them have a vector."""
        with self._lock:
            indexes = [shard.index for shard in self._all()]
            return (
                sum(int(index["present"].sum()) for index in indexes),
                sum(int(index["embedded"].sum()) for index in indexes),
            )

    def drop(self, shard: Shard) -> None:
        with self._lock:
            if self._is_open(shard):
                del self._shards[shard.project], self.budget.holders[shard]

    def shrink(self, shard: Shard, room: int) -> None:
        with self._lock:
            shard.shrink_to(room)

    def tend(self) -> None:
        """One round of the background work: load what is wanted, and free what is not."""
        # Embedding a long query leaves tens of megabytes on the heap.
        freed, self._has_searched = self._has_searched or not self.is_warm, False
        while self._wanted:
            self._serving(self._wanted.pop())
        self._apply_changes()
        for shard in self._all():
            with self._lock:
                if self._is_open(shard) and shard.could_hold_more(self.budget.room_for(shard)):
                    self.drop(shard)
                    used_at, shard = shard.used_at, self._open(shard.project)
                    shard.used_at, freed = used_at, True
            self._catch_up(shard)
            with self._lock:
                self._drop_if_unwanted(shard)
                freed |= shard.tidy() or not self._is_open(shard)
        if freed and self._searches:
            self._has_searched = True  # In the next round, then.
        elif freed:
            release_freed_memory()

    def _all(self) -> list[Shard]:
        return list(self._shards.copy().values())

    def _is_open(self, shard: Shard) -> bool:
        return self._shards.get(shard.project) is shard

    def _open(self, project: str | None) -> Shard:
        with self._lock:
            if project not in self._shards:
                if len(self._shards) >= _MOST_SHARDS:
                    self.drop(min(self._all(), key=lambda each: each.used_at))
                scope = Query(project=project, states=ALL_STATES)
                some = self._store.records.some(Record, scope, self._most_loaded(project) + 1)
                shard = self._shards[project] = Shard(self._store, project, len(some))
                self.budget.holders[shard] = self
                if self.vectors:
                    shard.index.use_vectors(self.vectors)
            return self._shards[project]

    def _serving(self, project: str | None) -> Shard:
        self._searched_whole |= project is None
        whole = self._shards.get(None)
        shard = whole if whole and not whole.horizons else self._open(project)
        if project is not None and shard is whole and project in self._shards:
            shard = self._open(project)  # It serves until the whole is loaded.
        shard.used_at = time.monotonic()
        return shard

    def _is_near(self, shard: Shard) -> bool:
        """Whether a search can bring it up to date in a moment."""
        return shard.behind + len(self._changed) <= self._most_loaded(shard.project)

    def _most_loaded(self, project: str | None) -> int:
        for_a_team = project is not None and self._store.is_shared
        return _MOST_LOADED_FOR_A_TEAM if for_a_team else _MOST_LOADED_BY_A_SEARCH

    def _note(self, changes: Sequence[Change]) -> None:
        # A new record with no terms is not searchable. Any other change may alter its scope.
        self._changed.extend(each.seq for each in changes if each.new_terms or not each.created)
        if self._backlog:
            self._backlog.note(changes)
        last = changes[-1] if changes else None
        if last and last.project and self.workspace.clock() - from_millis(last.time) < _LIVE:
            self._wanted.add(last.project)

    def _follow(self) -> None:
        if not self._stopping.wait(_HEAD_START_SECONDS):
            # Loads the stemmer, so that the first hook event does not wait for it.
            self.workspace.store.analyze("warming")
        pause = 0
        while not self._stopping.wait(pause):
            pause = _IDLE_SECONDS
            try:
                self.tend()
            except StorageError as error:
                log.error("The search index is behind: %s", error)

    def _catch_up(self, shard: Shard) -> None:
        if not shard.is_planned:
            self._plan(shard)
        self._apply_changes()
        with self._lock:  # Another thread may be handing it the write that this search must see.
            waiting = len(shard.waiting)
        # Only what is waiting now, or a busy writer could keep a search here for ever.
        for _ in range(0, waiting, _BATCH):
            with self._lock:
                if self._stopping.is_set() or not self._is_open(shard):
                    return
                shard.load_next(_BATCH)
            self.budget.enforce()
            self._give_way(shard)

    def _plan(self, shard: Shard) -> None:
        room = self.budget.room_for(shard)
        seqs, horizons = shard.survey(room, self.vectors.least_bytes if self.vectors else 0)
        with self._lock:
            if not shard.is_planned:
                shard.plan(seqs, horizons, room)
            self._drop_if_unwanted(shard)

    def _drop_if_unwanted(self, shard: Shard) -> None:
        whole = self._shards.get(None)
        if shard is whole:
            # The store does not fit, so its projects are loaded as they are used.
            if shard.horizons and not self._searched_whole:
                self.drop(shard)
        elif whole and not whole.horizons and whole.is_planned and not whole.waiting:
            self.drop(shard)

    def _apply_changes(self) -> None:
        for _ in range(0, len(self._changed), _BATCH):
            with self._lock:
                seqs = [self._changed.popleft() for _ in range(min(_BATCH, len(self._changed)))]
                try:
                    self._apply(sorted(set(seqs)))
                except StorageError:
                    self._changed.extend(seqs)
                    raise
            self.budget.enforce()
            if self._stopping.is_set():
                return

    def _apply(self, seqs: list[int]) -> None:
        # Rows are added in the order of storing, so a shard that is loading takes these last.
        ready = [shard for shard in self._all() if shard.is_planned and not shard.waiting]
        lines = self._store.records.keywords(seqs) if ready else []
        for shard in self._all():
            if shard in ready:
                shard.update(seqs, lines)
            else:
                shard.waiting.extend(seqs)

    def _give_way(self, shard: Shard) -> None:
        deadline = time.monotonic() + _LONGEST_PAUSE_SECONDS
        while self._searches and not self._is_near(shard) and time.monotonic() < deadline:
            time.sleep(0.005)
