"""Background jobs: how one is declared, and the threads that run them."""

import logging
import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, TypeVar, get_args

from agentmemory.common.errors import AgentMemoryError, StorageError
from agentmemory.common.redaction import redact
from agentmemory.core.workspace import Call, Service, Workspace
from agentmemory.store.parsed_lately import PARSED_LATELY
from agentmemory.store.results import Claim

log = logging.getLogger(__name__)

# Each lane has a thread, so that a slow model never delays a summary.
Lane = Literal["main", "embedding", "llm"]
JobHandler = Callable[[Call, str], timedelta | None]
H = TypeVar("H", bound=JobHandler)

_LEASE = timedelta(minutes=30)
_LONGEST_BACKOFF_SECONDS = 900
_POLL_SECONDS = 1.0
_PAUSE_SECONDS = 5


@dataclass(frozen=True, slots=True)
class Job:
    handler: JobHandler
    lane: Lane
    every: timedelta | None
    attempts: int


JOBS: dict[str, Job] = {}


def job(
    *, lane: Lane = "main", every: timedelta | None = None, attempts: int = 6
) -> Callable[[H], H]:
    """Declare `handler(call, key)` as a job, to queue by name with `Transaction.enqueue`.

    It must be safe to repeat. With `every` it also runs on that schedule, with an empty key.
    If it returns a time, it runs again after that long.
    """

    def register(handler: H) -> H:
        JOBS[handler.__name__] = Job(handler, lane, every, attempts)
        return handler

    return register


class Worker(Service):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.stopping = threading.Event()
        self._wakers = {lane: threading.Event() for lane in get_args(Lane)}
        self._threads: list[threading.Thread] = []
        # Work that is each server's own, where any one server may take a job. Run between jobs.
        self.chores: dict[Lane, list[Callable[[], None]]] = {lane: [] for lane in self._wakers}
        workspace.store.job_listeners.append(self._wake)

    @property
    def is_running(self) -> bool:
        """False in a one-off command, where nothing else is waiting to write."""
        return bool(self._threads)

    def start(self) -> None:
        self.recover()
        for lane in self._wakers:
            thread = threading.Thread(target=self._serve, args=(lane,), name=lane, daemon=True)
            self._threads.append(thread)
            thread.start()

    def stop(self) -> None:
        self.stopping.set()
        for waker in self._wakers.values():
            waker.set()
        for thread in self._threads:
            # A job that takes longer is cut off at exit; its row makes it run again.
            thread.join(timeout=3)

    def recover(self) -> None:
        now = self.workspace.clock()
        first_runs = {
            name: now + min(declared.every, timedelta(hours=1))
            for name, declared in JOBS.items()
            if declared.every
        }
        self.workspace.store.jobs.recover(first_runs)

    def run_due(self, *lanes: Lane, scheduled: bool = True) -> int:
        """Run, in this thread, every job that is due. Return how many ran."""
        names = [
            name
            for name, declared in JOBS.items()
            if declared.lane in lanes and (scheduled or not declared.every)
        ]
        count = 0
        while not self.stopping.is_set():
            for chore in (chore for lane in lanes for chore in self.chores[lane]):
                chore()
            now = self.workspace.clock()
            claim = self.workspace.store.jobs.claim(names, now, now + _LEASE)
            if claim is None:
                break
            self._run(claim)
            count += 1
        return count

    def _wake(self, names: Collection[str]) -> None:
        for lane in {JOBS[name].lane for name in names if name in JOBS}:
            self._wakers[lane].set()

    def _serve(self, lane: Lane) -> None:
        waker = self._wakers[lane]
        while not self.stopping.is_set():
            waker.clear()
            try:
                self.run_due(lane)
            except StorageError as error:
                log.error("Jobs are paused: %s", error)
                self.stopping.wait(_PAUSE_SECONDS)
            except Exception:
                log.exception("A chore failed")
            if not waker.wait(_POLL_SECONDS) and lane == "main":
                PARSED_LATELY.clear()  # It serves jobs that follow one another.

    def _run(self, claim: Claim) -> None:
        declared, queue, clock = JOBS[claim.name], self.workspace.store.jobs, self.workspace.clock
        interval = declared.every if claim.key == "" else None
        try:
            self.workspace.store.catch_up()
            pause = declared.handler(self.workspace.system_call(claim.name), claim.key)
        except Exception as error:
            expected = isinstance(error, AgentMemoryError)
            log.warning("Job %s failed: %s", claim.name, error, exc_info=not expected)
            delay = interval
            if claim.attempts + 1 < declared.attempts:
                delay = timedelta(seconds=min(5 * 4**claim.attempts, _LONGEST_BACKOFF_SECONDS))
            message = redact(str(error) if expected else f"{type(error).__name__}: {error}")
            queue.fail(claim, message[:500], clock() + delay if delay else None)
        else:
            pause = interval if pause is None else pause
            queue.finish(claim, None if pause is None else clock() + pause)
