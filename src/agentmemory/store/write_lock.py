"""The lock that lets one thread write at a time."""

import threading
from collections import deque


class WriteLock:
    """Reentrant, and granted in order of arrival.

    With an ordinary lock, a job that writes in slices takes it again before a waiter wakes.
    """

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._waiting: deque[tuple[int, threading.Lock]] = deque()
        self._owner: int | None = None
        self._depth = 0

    @property
    def is_wanted(self) -> bool:
        """Whether a thread is waiting for it."""
        return bool(self._waiting)

    def __enter__(self) -> None:
        thread = threading.get_ident()
        with self._guard:
            if self._owner in (None, thread):
                self._owner = thread
                self._depth += 1
                return
            turn = threading.Lock()
            turn.acquire()
            self._waiting.append((thread, turn))
        turn.acquire()

    def __exit__(self, *exception: object) -> None:
        with self._guard:
            self._depth -= 1
            if self._depth:
                return
            self._owner = None
            if self._waiting:
                (self._owner, turn), self._depth = self._waiting.popleft(), 1
                turn.release()
