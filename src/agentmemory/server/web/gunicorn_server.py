"""Serves the app with gunicorn: this process supervises, and one forked worker does the work.

The two end together, whichever is killed, so neither is left holding the port or the data lock.
The app starts in the worker, since threads and database connections do not survive a fork.
"""

import gc
import logging
import os
import resource
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from types import FrameType
from typing import Any, NoReturn
from wsgiref.types import WSGIApplication

from gunicorn.app.base import BaseApplication
from gunicorn.http.errors import ParseException
from gunicorn.workers.gthread import ThreadWorker

from agentmemory.common.errors import AgentMemoryError
from agentmemory.server.web.connections import Listener, stop_reading

# Starts the app, and gives it with a function that ends its endless requests.
Start = Callable[[], AbstractContextManager[tuple[WSGIApplication, Callable[[], None]]]]

# A thread waits for each slow client and each stream. They are made only as needed.
_THREADS = 768
_CONNECTIONS = 1000
_OPEN_FILES = 4096
_DRAIN_SECONDS = 5
# For the rest of a request that is on its way when the server is told to stop.
_ARRIVAL_SECONDS = 3
# gunicorn answers these by starting a second worker, and the data has room for one.
_RELOAD_SIGNALS = (signal.SIGHUP, signal.SIGUSR2, signal.SIGTTIN, signal.SIGTTOU)


class _Worker(ThreadWorker):  # type: ignore[misc]
    """gunicorn sets no deadline for reading a request, so the sockets bring their own."""

    sockets: list[Any]

    def init_process(self) -> None:
        self.sockets = [Listener(fileno=each.detach()) for each in self.sockets]
        super().init_process()


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, start: Start, listener: socket.socket) -> None:
        self._start, self._listener = start, listener
        self._started = ExitStack()
        self._stopping = False
        self._handlers = {number: signal.getsignal(number) for number in _RELOAD_SIGNALS}
        # The worker learns from it that the supervisor died, and sends why it cannot start.
        self._supervisor_end, self._worker_end = socket.socketpair()
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{os.dup(self._listener.fileno())}",
            "workers": 1,
            "worker_class": _Worker,
            "threads": _THREADS,
            "worker_connections": _CONNECTIONS,
            "timeout": 0,  # A long upgrade at start is no reason to kill the worker.
            "graceful_timeout": 10,
            "keepalive": 30,
            "loglevel": "warning",
            "control_socket_disable": True,
            "when_ready": self._supervisor_ready,
            "post_fork": self._worker_forked,
            "post_worker_init": self._worker_ready,
            "post_request": _read_to_the_end,
            "child_exit": self._worker_ended,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> WSGIApplication:
        try:
            app, self._end_streams = self._started.enter_context(self._start())
        except (AgentMemoryError, OSError) as error:
            self._worker_end.sendall(str(error).encode(errors="replace"))
            os._exit(0)  # With any other code gunicorn would add a report of its own.
        return app

    def serve(self) -> None:
        supervisor = os.getpid()
        # gunicorn ends both processes with SystemExit.
        with suppress(SystemExit):
            self.run()
        if os.getpid() != supervisor:
            self._end_worker()
        self._worker_end.close()
        with self._supervisor_end as reports:
            if not self._stopping:
                reason = reports.recv(2**16).decode(errors="replace")
                raise AgentMemoryError(reason or "The server's worker process ended unexpectedly.")

    def _supervisor_ready(self, arbiter: Any) -> None:
        # Its lines go through our handler, which redacts them.
        logging.getLogger("gunicorn.error").handlers = logging.getLogger().handlers[:]
        self._take_signals(lambda: setattr(self, "_stopping", True))

    def _worker_forked(self, arbiter: Any, worker: Any) -> None:
        def end_with_the_supervisor() -> None:
            self._worker_end.recv(1)
            os._exit(1)

        self._supervisor_end.close()
        threading.Thread(target=end_with_the_supervisor, name="supervisor", daemon=True).start()

    def _worker_ready(self, worker: Any) -> None:
        def end_waiting() -> None:
            self._end_streams()
            # Refused at once, a proxy tries another server. Left in the queue, its request fails.
            with suppress(OSError):  # Only Linux can do this to a listening socket.
                self._listener.shutdown(socket.SHUT_RD)
            grace = threading.Timer(_ARRIVAL_SECONDS, stop_reading)
            grace.daemon = True
            grace.start()

        self._take_signals(end_waiting)

    def _worker_ended(self, arbiter: Any, worker: Any) -> NoReturn:
        sys.exit()

    def _take_signals(self, on_stop: Callable[[], None]) -> None:
        """Make every signal to stop a graceful one, and leave the reload signals as they were."""
        stop_gracefully: Any = signal.getsignal(signal.SIGTERM)

        def stop(number: int, frame: FrameType | None) -> None:
            stop_gracefully(signal.SIGTERM, frame)
            on_stop()

        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT):
            signal.signal(number, stop)
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def _end_worker(self) -> NoReturn:
        """It must not return: what the caller would clean up next is the supervisor's."""
        try:
            self._started.close()
        except Exception:
            logging.getLogger(__name__).exception("The server did not close cleanly")
        os._exit(0)


def _read_to_the_end(worker: Any, request: Any, environ: dict[str, Any], response: Any) -> None:
    """Most clients send the whole body before they read, and would miss an early refusal."""
    if getattr(response, "status_code", 0) < 400:
        return
    deadline = time.monotonic() + _DRAIN_SECONDS
    with suppress(OSError, ParseException):  # The client gave up, and has its answer.
        while time.monotonic() < deadline and environ["wsgi.input"].read(2**16):
            pass


def run_gunicorn(start: Start, listener: socket.socket) -> None:
    """Serve until told to stop. Raises what kept the app from starting."""
    # macOS allows 256 open files by default, fewer than the connections.
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= allowed < _OPEN_FILES:
        wanted = _OPEN_FILES if most == resource.RLIM_INFINITY else min(most, _OPEN_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
    server = _Server(start, listener)
    # The two processes share these objects' pages until the worker's collector writes to them.
    gc.freeze()
    server.serve()
