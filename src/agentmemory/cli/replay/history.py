"""Puts the events of any number of transcripts into one order of time."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import IO, Any

from agentmemory.capture.importing.batches import Ending, Reading, read_batches
from agentmemory.capture.importing.run import Send, project_at
from agentmemory.common.errors import InvalidInputError

Event = dict[str, Any]


class History:
    """Reads as an import does. The events wait in `scratch`, since they may not fit in memory."""

    def __init__(
        self,
        scratch: IO[bytes],
        send: Send,
        excluded: Sequence[str],
        is_wanted: Callable[[Event], bool],
    ) -> None:
        self.failures: dict[Path, str] = {}
        self.unreadable = 0
        self._scratch, self._project_at = scratch, cache(partial(project_at, send))
        self._excluded, self._is_wanted = excluded, is_wanted
        self._places: list[tuple[datetime, int]] = []
        self._left: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self._places)

    def in_order(self) -> Iterator[tuple[datetime, Event, bool]]:
        """Each event, with its time and whether it is the last of its session."""
        for moment, position in sorted(self._places):
            self._scratch.seek(position)
            event = json.loads(self._scratch.readline())
            self._left[event["sessionId"]] -= 1
            yield moment, event, not self._left[event["sessionId"]]

    def add(self, path: Path) -> None:
        for part in read_batches(Reading(path, self._excluded)):
            if isinstance(part, Ending):
                self.unreadable += part.broken_lines
                if part.failure:
                    self.failures[path] = part.failure
                continue
            self.unreadable += part.invalid
            try:
                project = self._project_at(*part.place)
            except InvalidInputError as error:
                self.failures[path] = str(error)
                return
            for event in filter(
                self._is_wanted, [{**read, "project": project} for read in part.events]
            ):
                self._keep(event)

    def _keep(self, event: Event) -> None:
        self._places.append((datetime.fromisoformat(event["timestamp"]), self._scratch.tell()))
        self._left[event["sessionId"]] += 1
        self._scratch.write(json.dumps(event).encode() + b"\n")
