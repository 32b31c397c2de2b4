"""Puts the events of any number of transcripts into one order of time."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import IO, Any

from agentmemory.capture.importing.api import OUTCOMES
from agentmemory.capture.importing.batches import Send, TranscriptImport
from agentmemory.common.tool_calls.exclusions import withhold_excluded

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
        self.reading = TranscriptImport(self._intercept)
        self._scratch, self._send = scratch, send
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

    def _intercept(self, route: str, fields: Mapping[str, Any]) -> Mapping[str, Any]:
        if "events" not in fields:
            return self._send(route, fields)
        for read in fields["events"]:
            event = read | {"project": fields["project"]}
            if self._is_wanted(event):
                event["data"] = withhold_excluded(event["data"], self._excluded)
                self._places.append(
                    (datetime.fromisoformat(event["timestamp"]), self._scratch.tell())
                )
                self._left[event["sessionId"]] += 1
                self._scratch.write(json.dumps(event).encode() + b"\n")
        return {**dict.fromkeys(OUTCOMES, 0), "sessions": {}}
