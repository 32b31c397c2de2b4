"""gunicorn's threaded worker, run in this process.

With no arbiter there is one process to start, signal and kill, so none can be left holding the
port or the data lock, and a start-up error is ours to report.
"""

import logging
import signal
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from types import FrameType, SimpleNamespace
from typing import Any

from flask import Flask
from gunicorn.config import Config
from gunicorn.glogging import Logger
from gunicorn.http.errors import ParseException
from gunicorn.workers.gthread import ThreadWorker

_DRAIN_SECONDS = 5


def _read_to_the_end(worker: Any, request: Any, environ: dict[str, Any], response: Any) -> None:
    """Most clients send the whole body before they read, and would miss an early refusal."""
    if getattr(response, "status_code", 0) < 400:
        return
    connection, deadline = environ["gunicorn.socket"], time.monotonic() + _DRAIN_SECONDS
    with suppress(OSError, ParseException):  # The client gave up, and has its answer.
        connection.settimeout(1)
        while time.monotonic() < deadline and request.body.read(2**16):
            pass
        connection.settimeout(None)


def run_gunicorn(
    app: Flask, listener: socket.socket, threads: int, on_stop: Callable[[], None]
) -> None:
    class Worker(ThreadWorker):  # type: ignore[misc]
        def is_parent_alive(self) -> bool:
            return True

        def notify(self) -> None:
            """No arbiter is listening."""

        def init_signals(self) -> None:
            for stop_signal in (signal.SIGTERM, signal.SIGINT):
                signal.signal(stop_signal, self.handle_exit)
            signal.set_wakeup_fd(self.PIPE[1], warn_on_full_buffer=False)

        def handle_exit(self, number: int, frame: FrameType | None) -> None:
            super().handle_exit(number, frame)
            self.method_queue.defer(on_stop)

    config = Config()
    options = {
        "threads": threads,
        "graceful_timeout": 10,
        "keepalive": 30,
        "loglevel": "warning",
        "post_request": _read_to_the_end,
    }
    for name, value in options.items():
        config.set(name, value)
    logger = Logger(config)
    # Its lines go through our handler, which redacts them.
    logger.error_log.handlers = logging.getLogger().handlers[:]
    listener.setblocking(False)
    Worker(0, 0, [listener], SimpleNamespace(wsgi=lambda: app), 0, config, logger).init_process()
