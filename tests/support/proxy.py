"""A reverse proxy on loopback that serves a server under a path, and can drop its connections."""

import socket
import socketserver
import threading
from contextlib import suppress
from urllib.parse import urlsplit

PREFIX = "/tools/memory"


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, upstream_url):
        super().__init__(("127.0.0.1", 0), None)
        self.upstream = ("127.0.0.1", urlsplit(upstream_url).port)
        self.url = f"http://127.0.0.1:{self.server_address[1]}{PREFIX}"
        self.paths, self.clients, self.is_up = [], [], True
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def finish_request(self, client, address):
        if not self.is_up:
            return
        self.clients.append(client)
        with socket.create_connection(self.upstream) as server:
            threading.Thread(target=_relay, args=(server, client, bytes), daemon=True).start()
            _relay(client, server, self._without_prefix)

    def _without_prefix(self, data):
        if data.startswith((b"GET /", b"POST /")):
            self.paths.append(data.split(b" ", 2)[1].decode())
            return data.replace(PREFIX.encode(), b"", 1)
        return data

    def go_down(self):
        self.is_up = False
        for client in self.clients:
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.go_down()
        self.shutdown()
        self.server_close()


def _relay(source, target, rewrite):
    with suppress(OSError):  # Either side may hang up at any moment.
        while data := source.recv(65536):
            target.sendall(rewrite(data))
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)
