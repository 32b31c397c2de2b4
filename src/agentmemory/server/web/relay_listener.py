"""The server's end of `agents/relay.py`: a loopback port that only the data folder's owner can use.

It has a port of its own because the payload may only follow the server's proof, which HTTP would
make a second request. Events still go through the app, with its checks, limits and metrics.
"""

import hmac
import io
import json
import logging
import secrets
import socket
import sys
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from flask import Flask

from agentmemory.agents.relay import ANSWERED, DECLINED, EDITION, END, MOST_BYTES, NOTE_NAME
from agentmemory.agents.relayed import RelayedEvent, answer
from agentmemory.agents.translation import server_seconds
from agentmemory.client.address import Reply, ServerAddress
from agentmemory.common.errors import AgentMemoryError
from agentmemory.common.files import write_atomically
from agentmemory.common.home import read_env_file

log = logging.getLogger(__name__)

# Made only as needed. Past this, relays are turned away at once, and use HTTP.
_THREADS = 64
_READ_SECONDS = 5
_SECONDS_AFTER_A_FAULT = 0.1


@contextmanager
def listening_for_relays(app: Flask, home: Path, url: str) -> Iterator[None]:
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        ThreadPoolExecutor(_THREADS, "relay") as pool,
    ):
        relays = _Relays(app, home, ServerAddress.from_environment({"AGENTMEMORY_URL": url}))
        accepting = threading.Thread(
            target=relays.accept, args=(listener, pool), name="relays", daemon=True
        )
        accepting.start()
        try:
            relays.write_note(listener.getsockname()[1])
            yield
        finally:
            (home / NOTE_NAME).unlink(missing_ok=True)
            relays.stopping.set()
            # Closing a socket does not wake a thread that waits on it, but a connection does.
            with suppress(OSError), socket.create_connection(listener.getsockname(), 1):
                accepting.join()


class _Relays:
    def __init__(self, app: Flask, home: Path, address: ServerAddress) -> None:
        self._app, self._home, self._address = app, home, address
        self._greeting, self._proof = secrets.token_hex(), secrets.token_hex()
        self._free_threads = threading.Semaphore(_THREADS)
        self.stopping = threading.Event()

    def write_note(self, port: int) -> None:
        seconds = server_seconds(read_env_file(self._home / ".env", []))
        words = (EDITION, port, self._greeting, self._proof, seconds)
        write_atomically(self._home / NOTE_NAME, " ".join(map(str, words)))

    def accept(self, listener: socket.socket, pool: ThreadPoolExecutor) -> None:
        while not self.stopping.is_set():
            try:
                link, _ = listener.accept()
            except OSError as error:
                log.warning("A hook's connection could not be accepted: %s", error)
                self.stopping.wait(_SECONDS_AFTER_A_FAULT)
                continue
            if not self.stopping.is_set() and self._free_threads.acquire(blocking=False):
                pool.submit(self._serve, link)
            else:
                link.close()

    def _serve(self, link: socket.socket) -> None:
        try:
            # A relay that gets no answer runs the full hook, which reports what is wrong.
            with link, link.makefile("rb") as incoming, suppress(OSError, ValueError):
                link.settimeout(_READ_SECONDS)
                greeting = self._greeting.encode()
                if not hmac.compare_digest(incoming.read(len(greeting)), greeting):
                    return
                link.sendall(self._proof.encode() + END)
                head, payload = map(int, incoming.readline(32).split())
                if min(head, payload) < 0 or head + payload > MOST_BYTES:
                    return
                data = incoming.read(head + payload)
                if len(data) == head + payload:
                    link.sendall(self._reply(RelayedEvent.read(data[:head], data[head:])) + END)
        finally:
            self._free_threads.release()

    def _reply(self, event: RelayedEvent) -> bytes:
        try:
            return ANSWERED + answer(event, self._home, self._address, self._post)
        except Exception as error:
            # The full hook meets the same fault, and notes it. Its text may quote the event.
            known = isinstance(error, AgentMemoryError)
            reason = str(error) if known else f"The server met {type(error).__name__}."
            log.debug("An event was left to the full hook. %s", reason)
            return DECLINED + reason.encode(errors="replace")

    def _post(self, route: str, headers: Mapping[str, str], body: dict[str, Any]) -> Reply:
        """The request that the full hook would have made, without the network."""
        data = json.dumps(body).encode()
        environ: dict[str, Any] = {
            f"HTTP_{name.upper().replace('-', '_')}": value.encode().decode("latin-1")
            for name, value in headers.items()
        }
        environ |= {
            "REQUEST_METHOD": "POST",
            "PATH_INFO": route,
            "SERVER_NAME": "localhost",
            "SERVER_PORT": str(self._address.port),
            "REMOTE_ADDR": "127.0.0.1",
            "CONTENT_LENGTH": str(len(data)),
            "wsgi.url_scheme": "http",
            "wsgi.input": io.BytesIO(data),
            "wsgi.errors": sys.stderr,
        }
        response = self._app.response_class.from_app(self._app, environ, buffered=True)
        return Reply(response.status_code, response.get_data())
