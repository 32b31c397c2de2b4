"""One limit on the memory that the search indexes of all tenants take together."""

import threading
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Protocol

from agentmemory.search.index.shard import Shard

# A shard that nobody has used for this long gives up its room to those in use.
_IDLE_SECONDS = 600
# Freeing a little more than is needed keeps each write from causing another round.
_FILLED = 0.9


class Holder(Protocol):
    def drop(self, shard: Shard) -> None: ...

    def shrink(self, shard: Shard, room: int) -> None: ...


class IndexBudget:
    """Shards in use share it evenly, and one that needs less leaves the rest to the others."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.holders: dict[Shard, Holder] = {}
        self._lock = threading.Lock()

    @property
    def used(self) -> int:
        return sum(shard.nbytes for shard in self.holders.copy())

    def room_for(self, shard: Shard) -> int:
        """The bytes that a shard may grow to."""
        others = [each for each in self.holders.copy() if each is not shard and not _is_idle(each)]
        return self._even_share([self.limit, *(each.nbytes for each in others)])

    def enforce(self) -> None:
        """Call with no tenant's lock held, since it takes theirs."""
        if self.used <= self.limit:
            return
        with self._lock:
            holders = self.holders.copy()
            for shard in sorted(holders, key=lambda each: each.used_at):
                if self.used <= self.limit:
                    return
                if _is_idle(shard):
                    holders.pop(shard).drop(shard)
            room = self._even_share([shard.nbytes for shard in holders])
            for shard, holder in holders.items():
                if shard.nbytes > room:
                    holder.shrink(shard, room)

    def _even_share(self, sizes: Sequence[int]) -> int:
        """The most that any one may have for all of them to fit."""
        left = int(self.limit * _FILLED)
        for place, size in enumerate(sorted(sizes)):
            if size > (share := left // (len(sizes) - place)):
                return share
            left -= size
        return self.limit


@cache
def shared_budget(home: Path, megabytes: float) -> IndexBudget:
    """The one budget of a data folder's tenants."""
    return IndexBudget(int(megabytes * 1e6))


def _is_idle(shard: Shard) -> bool:
    return time.monotonic() - shard.used_at > _IDLE_SECONDS
