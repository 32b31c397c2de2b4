"""One project's part of the index, or the whole store's: what it holds, and how it is filled."""

import time
from array import array
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from agentmemory.search.index import postings
from agentmemory.search.index.search_index import CAPTURED_KIND, SearchIndex
from agentmemory.store.query import ALL_STATES, GLOBAL, Query
from agentmemory.store.reader import Reader
from agentmemory.store.record import KINDS, Record
from agentmemory.store.results import Keywords
from agentmemory.store.store import Store

_SAMPLE = 200
# Dead rows are freed at once when they are this share of the index, and else after a while.
_MOST_WASTE, _WASTE_SECONDS = 1 / 8, 60


def kinds_by_priority() -> tuple[list[type[Record]], list[type[Record]]]:
    """The searchable kinds: those that are saved on purpose, and captured work."""
    searchable = [kind for kind in KINDS.values() if kind.document is not Record.document]
    saved = [kind for kind in searchable if kind.kind != CAPTURED_KIND]
    return saved, [kind for kind in searchable if kind not in saved]


class Shard:
    """Holds the newest records that fit. Saved ones come first, for up to half of the room.

    Not thread-safe, but for `survey`.
    """

    def __init__(self, store: Store, project: str | None, expected: int) -> None:
        self._store = store
        self.project = project
        self.index = SearchIndex()
        self.nbytes = self.index.nbytes
        # The bytes that it had room for when it last left records out, and its most rows since.
        self.room = self._most_rows = 0
        self.used_at = self._tidied_at = time.monotonic()
        self.is_planned = False
        # Until it is planned, roughly how many records it will load.
        self._expected = expected
        self.waiting = array("q")
        # For captured (True) and saved (False) records: the latest time of one that is left out.
        self.horizons: dict[bool, int] = {}

    @property
    def scope(self) -> Query:
        return Query(project=self.project, states=ALL_STATES)

    @property
    def behind(self) -> int:
        return len(self.waiting) + (0 if self.is_planned else self._expected)

    def survey(self, room: int, vector_bytes: int) -> tuple[list[int], dict[bool, int]]:
        """Choose what to load into this many bytes. Return the seqs, and the horizons."""
        reader = self._store.records
        saved_kinds, captured_kinds = kinds_by_priority()
        most = min(room // (SearchIndex.least_bytes([]) + vector_bytes), postings.LAST_ROW)
        saved = _newest(reader, saved_kinds, self.scope, most + 1)
        captured = _newest(reader, captured_kinds, self.scope, most + 1)
        listed = np.concatenate([saved[:, 0], captured[:, 0]])
        sample = reader.keywords(listed[:: len(listed) // _SAMPLE + 1].tolist())
        # Too many rather than too few: the budget takes the surplus off again.
        places = min(room // (SearchIndex.least_bytes(sample) + vector_bytes), most)
        seqs, horizons = [], {}
        shares = _shares(places, len(saved), len(captured))
        for is_captured, lines, count in zip((False, True), (saved, captured), shares, strict=True):
            seqs += lines[:count, 0].tolist()
            if count < len(lines):
                horizons[is_captured] = int(lines[count, 1])
        return sorted(seqs), horizons

    def plan(self, seqs: list[int], horizons: dict[bool, int], room: int) -> None:
        """Take up a survey. What changed while it was made is loaded after it."""
        self.waiting = array("q", seqs) + self.waiting
        self.horizons, self.room, self.is_planned = horizons, room, True

    def load_next(self, count: int) -> None:
        seqs = sorted(set(self.waiting[:count]))
        self.update(seqs, self._store.records.keywords(seqs))
        del self.waiting[:count]

    def update(self, seqs: Sequence[int], lines: Sequence[Keywords]) -> None:
        """Bring these records up to date. `lines` are those of them that are searchable."""
        index = self.index
        if index.size + len(lines) > postings.LAST_ROW:
            self._keep_newest(postings.LAST_ROW * 3 // 4)
        if self.project is not None:
            lines = [line for line in lines if line.project in (self.project, GLOBAL)]
        if self.horizons:
            held = index["present"][index.rows_of(line.seq for line in lines)].tolist()
            lines = [
                line
                for line, is_held in zip(lines, held, strict=True)
                if is_held or line.time >= self.horizons.get(line.kind == CAPTURED_KIND, line.time)
            ]
        found = [line.seq for line in lines]
        index.remove(set(seqs).difference(found))
        index.put(lines)
        index.load_vectors(found)
        self._most_rows = max(self._most_rows, index.size)
        if index.waste > _MOST_WASTE * index.size:
            self._compact()
        self.nbytes = index.nbytes

    def tidy(self) -> bool:
        """Free what a few forgotten records left behind. Return whether there was any."""
        due = self.index.waste > 0 and time.monotonic() - self._tidied_at >= _WASTE_SECONDS
        if due:
            self._compact()
        return due

    def shrink_to(self, room: int) -> None:
        """Leave out the oldest records until the rest fit in this many bytes."""
        self.room = room
        if self.index.waste:
            self._compact()
        while self.nbytes > room and self.index.size > 1:
            self._keep_newest(int((self.index.size - 1) * min(room / self.nbytes, 0.95)))

    def could_hold_more(self, room: int) -> bool:
        """Whether loading it again would be worth the while."""
        emptied = self.index.size < self._most_rows // 2
        return bool(self.horizons) and not self.waiting and (room > 1.5 * self.room or emptied)

    def _keep_newest(self, places: int) -> None:
        index = self.index
        rows = np.flatnonzero(index["present"])
        rows = rows[np.argsort(index["time"][rows], kind="stable")[::-1]]
        saved, captured = rows[~index["captured"][rows]], rows[index["captured"][rows]]
        shares = _shares(places, len(saved), len(captured))
        for is_captured, part, count in zip((False, True), (saved, captured), shares, strict=True):
            if count < len(part):
                latest = int(index["time"][part[count]])
                self.horizons[is_captured] = max(self.horizons.get(is_captured, latest), latest)
                index["present"][part[count:]] = False
        self._compact()
        self._most_rows = index.size

    def _compact(self) -> None:
        self.index.compact()
        self.nbytes, self._tidied_at = self.index.nbytes, time.monotonic()


def _shares(places: int, saved: int, captured: int) -> tuple[int, int]:
    for_saved = min(saved, max(places // 2, places - captured))
    return for_saved, min(captured, places - for_saved)


def _newest(
    reader: Reader, kinds: Sequence[type[Record]], scope: Query, count: int
) -> NDArray[np.int64]:
    """Pairs of seq and time, newest first."""
    parts = [np.zeros((0, 2), np.int64)]
    for kind in kinds:
        for pairs in reader.timed(kind, replace(scope, limit=count)):
            parts.append(np.array(pairs, np.int64))
    lines = np.concatenate(parts)
    return lines[np.lexsort((lines[:, 0], lines[:, 1]))[::-1][:count]]
