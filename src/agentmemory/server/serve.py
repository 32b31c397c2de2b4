"""Runs the server in the foreground until it is told to stop."""

import errno
import gc
import ipaddress
import logging
import os
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING
from wsgiref.types import WSGIApplication

from agentmemory.common.allocator import share_one_heap
from agentmemory.common.errors import SettingsError
from agentmemory.common.files import write_atomically
from agentmemory.common.home import SERVER_ADDRESS_NAME, SERVER_PID_NAME
from agentmemory.common.redaction import redact
from agentmemory.server.lock import data_lock
from agentmemory.settings import Settings

if TYPE_CHECKING:
    from agentmemory.server.web.gunicorn_server import Start

log = logging.getLogger(__name__)

_WERKZEUG_PATIENCE_SECONDS = 60
# Long enough for a one-off command, or a server that is stopping, to let go.
_LOCK_WAIT_SECONDS = 3


class _RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def serve(settings: Settings) -> None:
    share_one_heap()
    # Before numpy loads. A search's arrays are small, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _refuse_open_access(settings)
    _start_logging(settings)
    with data_lock(settings.home, _LOCK_WAIT_SECONDS), _listen(settings) as listener:
        settings = settings.model_copy(update={"port": listener.getsockname()[1]})
        write_atomically(settings.home / SERVER_PID_NAME, str(os.getpid()))
        if sys.platform == "win32":
            run_werkzeug(partial(_started, settings), listener)
        else:
            from agentmemory.server.web.gunicorn_server import run_gunicorn

            run_gunicorn(partial(_started, settings), listener)


@contextmanager
def _started(settings: Settings) -> Iterator[tuple[WSGIApplication, Callable[[], None]]]:
    # Imported here, so that gunicorn's supervisor stays small and has no thread when it forks.
    from agentmemory.server.tenants import Tenants
    from agentmemory.server.web.app import create_app
    from agentmemory.server.web.relay_listener import listening_for_relays
    from agentmemory.server.web.routes.stream import end_streams

    with closing(Tenants(settings)) as tenants:
        app = create_app(tenants)
        # Start-up objects live for ever, and the collector need not walk them again.
        gc.freeze()
        # A writer gives up the interpreter at each SQL step. By default a busy thread could
        # keep it waiting 5 ms each time, with the write lock held.
        sys.setswitchinterval(0.001)
        tenants.start()
        url = _local_url(settings)
        with listening_for_relays(app, settings.home, url):
            write_atomically(settings.home / SERVER_ADDRESS_NAME, url)
            log.info("Serving %s at %s (viewer: %s/viewer)", tenants.stores.place, url, url)
            yield app, partial(end_streams, app)


def run_werkzeug(start: "Start", listener: socket.socket) -> None:
    """For Windows, which has no gunicorn. Each connection gets a thread, so none waits for one."""
    from werkzeug.serving import WSGIRequestHandler, make_server

    class Handler(WSGIRequestHandler):
        timeout = _WERKZEUG_PATIENCE_SECONDS

    host, port = listener.getsockname()[:2]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with start() as (app, end_streams):
        # Returns on Ctrl+C.
        make_server(
            host, port, app, threaded=True, request_handler=Handler, fd=listener.fileno()
        ).serve_forever()
        end_streams()


_PORT_SECRET = (
    " If this took the place of the original Python port, that made a secret by itself, and your "
    "clients still send it. It is in the file .hmac, in the backup dataset or the old data folder. "
    "Set AGENTMEMORY_SECRET to that value; in a Space, under Settings, Variables and secrets."
)


def _refuse_open_access(settings: Settings) -> None:
    try:
        is_loopback = ipaddress.ip_address(settings.host).is_loopback
    except ValueError:
        is_loopback = settings.host == "localhost"
    if not (is_loopback or settings.secret or settings.allow_open):
        raise SettingsError(
            f"Listening on {settings.host} needs AGENTMEMORY_SECRET. "
            "To serve without one, set AGENTMEMORY_ALLOW_OPEN=true."
            + (_PORT_SECRET if settings.dataset_repo or (settings.home / ".hmac").exists() else "")
        )


def _listen(settings: Settings, attempts: int = 10) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=1024)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and attempts > 1:
            time.sleep(0.1)  # The worker of a server that was just killed may still be ending.
            return _listen(settings, attempts - 1)
        if error.errno == errno.EADDRINUSE:
            message = f"Port {settings.port} is in use. Stop what uses it, or pass --port."
        else:
            message = f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}."
        raise SettingsError(message) from error
    # Set at once: a client that connects during start-up inherits it, or waits 40 ms a reply.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _local_url(settings: Settings) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    return f"http://[{host}]:{settings.port}" if ":" in host else f"http://{host}:{settings.port}"


def _start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_RedactingFormatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("agentmemory").setLevel(settings.log_level.upper())
    # Werkzeug's access log would show the token in a stream's URL.
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
