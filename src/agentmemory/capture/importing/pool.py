"""Runs a generator for each of many tasks in other processes, and streams the results in order.

The standard library's pools hand back a task's result whole, which for one transcript may be
larger than memory.
"""

import gc
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, suppress
from queue import Queue
from typing import TYPE_CHECKING, Any, TypeVar

from agentmemory.common.errors import AgentMemoryError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

T = TypeVar("T")
R = TypeVar("R")

# How many results a process may be ahead of their reader. This bounds the memory.
_AHEAD = 48
# Parsing makes many objects and no cycles, so the default of 700 only wastes time.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_END_OF_TASK = b""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def collect_seldom() -> None:
    """For a process that does nothing but import."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def in_processes(
    work: Callable[[T], Iterator[R]], tasks: Sequence[T], sizes: Sequence[int], processes: int
) -> Generator[tuple[T, R], None, None]:
    """Yield each task with each of its results, as a plain loop would. Close it to end the work."""
    loads, owners = [0] * processes, []
    for size in sizes:
        owners.append(loads.index(min(loads)))
        loads[owners[-1]] += size
    # Not forked: the caller has threads and an open database.
    context = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        pipes: dict[int, Any] = {}
        for owner in set(owners):
            pipes[owner], far_end = context.Pipe()
            process = context.Process(target=_serve, args=(far_end,), daemon=True)
            process.start()
            far_end.close()
            stack.enter_context(pipes[owner])
            stack.callback(process.join)
            stack.callback(process.kill)
        try:
            for owner, pipe in pipes.items():
                pipe.send((work, [t for t, its in zip(tasks, owners, strict=True) if its == owner]))
            for task, owner in zip(tasks, owners, strict=True):
                while (result := pipes[owner].recv_bytes()) != _END_OF_TASK:
                    yield task, pickle.loads(result)
        except (EOFError, OSError) as error:
            raise AgentMemoryError(
                "A process that was reading transcripts ended unexpectedly. What was imported is "
                "kept, and another import goes on from there."
            ) from error


def _serve(pipe: "Connection") -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C too, and ends this one.
    collect_seldom()
    work, tasks = pipe.recv()
    results: Queue[bytes] = Queue(_AHEAD)

    def send() -> None:
        with suppress(OSError):
            while True:
                pipe.send_bytes(results.get())
                results.task_done()
        os._exit(1)  # The parent is gone.

    threading.Thread(target=send, daemon=True).start()
    for task in tasks:
        for result in work(task):
            results.put(pickle.dumps(result, pickle.HIGHEST_PROTOCOL))
        results.put(_END_OF_TASK)
    results.join()
