"""The records that wait for a vector, whether or not the index holds them."""

import threading
from collections.abc import Sequence
from heapq import nlargest

from agentmemory.search.index.search_index import CAPTURED_KIND, TURN_TYPE
from agentmemory.search.index.shard import kinds_by_priority
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.row import Change
from agentmemory.store.store import Store

# Beyond this many, the file is asked again when these are done.
_MOST_LISTED = 5000
_SAVED, _TURN, _OTHER = 2, 1, 0


class Backlog:
    def __init__(self, store: Store, model: str) -> None:
        self._store, self._model = store, model
        self._lock = threading.Lock()
        self._listed: dict[int, set[int]] = {_SAVED: set(), _TURN: set(), _OTHER: set()}
        # The priorities of which the file may have more.
        self._unlisted = set(self._listed)

    def note(self, changes: Sequence[Change]) -> None:
        with self._lock:
            for change in changes:
                if change.new_terms:
                    priority = _priority(change.kind, change.type)
                    if len(self._listed[priority]) < _MOST_LISTED:
                        self._listed[priority].add(change.seq)
                    else:
                        self._unlisted.add(priority)

    def first(self, count: int) -> list[int]:
        """Saved knowledge, then conversation, then the rest; of each, the newest. One caller."""
        found: list[int] = []
        for priority in self._listed:
            if len(found) < count:
                # Listing the rest lists the turns again.
                found += [seq for seq in self._first_of(priority, count) if seq not in found]
        return found[:count]

    def _first_of(self, priority: int, count: int) -> list[int]:
        listed = self._listed[priority]
        while True:
            # Taken off before the look, so that an edit meanwhile lists the record again.
            with self._lock:
                asked = nlargest(count, listed)
                listed.difference_update(asked)
                look_further = len(asked) < count and priority in self._unlisted
                if look_further:
                    self._unlisted.remove(priority)
            try:
                wanted = count + _MOST_LISTED
                waiting = self._waiting(priority, None if look_further else asked, wanted)
            except BaseException:
                self._unlisted.add(priority)
                raise
            with self._lock:
                listed.update(waiting)
                if len(waiting) >= wanted:
                    self._unlisted.add(priority)
            if look_further or len(waiting) == len(asked):
                return waiting[:count]

    def _waiting(self, priority: int, among: list[int] | None, limit: int) -> list[int]:
        if among == []:
            return []
        saved, captured = kinds_by_priority()
        types = [TURN_TYPE] if priority == _TURN and among is None else None
        query = Query(states=ALL_STATES, seqs=among, types=types, limit=limit)
        kinds = saved if priority == _SAVED else captured
        return self._store.records.unembedded(kinds, query, self._model)


def _priority(kind: str, record_type: str | None) -> int:
    if kind != CAPTURED_KIND:
        return _SAVED
    return _TURN if record_type == TURN_TYPE else _OTHER
