"""The numbered feed of changes behind the live stream."""

import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from agentmemory.core.workspace import Service, Workspace
from agentmemory.store.row import Change, Step, steps_of

_BACKLOG = 10_000


@dataclass(frozen=True, slots=True)
class Event:
    """Names a change and holds no content, so the backlog cannot outlive a forget."""

    seq: int
    step: Step
    kind: str
    id: str
    owner: str
    project: str | None
    session_id: str | None


class Feed(Service):
    """Readers keep their own position in one bounded backlog, so none can hold up a write."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._events: deque[Event] = deque(maxlen=_BACKLOG)
        self._changed = threading.Condition()
        self.closed = False
        # With these, a stream that began on another server can resume on this one.
        with workspace.store.recent_commits(_BACKLOG) as (self.last_seq, commits):
            for changes in commits:
                self._add(changes)
            workspace.store.listeners.append(self._add)

    def stop(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify_all()

    def after(self, seq: int, timeout: float) -> list[Event] | None:
        """Wait for the events after `seq`. None means that the backlog does not reach it."""
        with self._changed:
            self._changed.wait_for(lambda: self.last_seq != seq or self.closed, timeout)
            missed = self.last_seq - seq
            if not 0 <= missed <= len(self._events):
                return None
            return list(islice(reversed(self._events), missed))[::-1]

    def _add(self, changes: Sequence[Change]) -> None:
        # Older clients expect an observation's two frames before anything else it caused.
        ordered = sorted(changes, key=lambda change: change.kind != "observation")
        with self._changed:
            for change in ordered:
                for step in steps_of(change):
                    self.last_seq += 1
                    self._events.append(
                        Event(
                            self.last_seq,
                            step,
                            change.kind,
                            change.id,
                            change.owner,
                            change.project or None,
                            change.session_id,
                        )
                    )
            self._changed.notify_all()
