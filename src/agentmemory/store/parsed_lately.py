"""The records that were last parsed, for work that reads the same ones several times in a row."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import cast

from agentmemory.store.record import Record
from agentmemory.store.results import R


class ParsedLately:
    """A record is found by its stored text, which the caller has just read. So nothing that was
    changed or forgotten since can come back, whoever wrote, and tenants can share one."""

    def __init__(self, most_characters: int) -> None:
        self._most = self._room = most_characters
        self._records: OrderedDict[tuple[type[Record], int, int], Record] = OrderedDict()
        self._lock = threading.Lock()

    def parse(self, kind: type[R], value: str, parse: Callable[[type[R], str], R]) -> R:
        key = (kind, hash(value), len(value))
        if (known := self._records.get(key)) is not None:
            return cast(R, known)
        record = parse(kind, value)
        with self._lock:
            if key not in self._records:
                self._records[key] = record
                self._room -= len(value)
            while self._room < 0:
                (_, _, length), _ = self._records.popitem(last=False)
                self._room += length
        return record

    def clear(self) -> None:
        with self._lock:
            self._records.clear()
            self._room = self._most


# About 900 real observations, which then take 10 MB.
PARSED_LATELY = ParsedLately(most_characters=3_000_000)
