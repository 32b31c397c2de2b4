"""Client sockets with deadlines, so that a client that stalls gives its thread back. POSIX only."""

import errno
import socket
import struct
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

# How long a request may keep the server waiting. Each kilobyte that arrives earns a second back.
READ_SECONDS = 10
_SLOWEST_BYTES_A_SECOND = 1000
# Generous, since the reader of an export may be a person with a pager.
_SEND_SECONDS = 300

_reading: set["Connection"] = set()
_stopping = False


class Listener(socket.socket):
    def accept(self) -> tuple[socket.socket, Any]:
        try:
            accepted, address = super().accept()
        except OSError as error:
            if error.errno != errno.EINVAL:
                raise
            raise BlockingIOError(errno.EAGAIN, "It no longer listens") from error
        connection = Connection(fileno=accepted.detach())
        # The kernel's deadlines, since gunicorn clears Python's at every request.
        deadlines = {socket.SO_RCVTIMEO: READ_SECONDS, socket.SO_SNDTIMEO: _SEND_SECONDS}
        with suppress(OSError):  # macOS refuses when the client has gone already.
            for option, seconds in deadlines.items():
                connection.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", seconds, 0))
        return connection, address


class Connection(socket.socket):
    """Past a deadline it acts as if the client had hung up."""

    _waited = 0.0
    _closing = False

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        if self._closing:
            # gunicorn waits here for the client to close, in the thread that accepts all others.
            self.setblocking(False)
        elif self._waited >= READ_SECONDS:
            raise _hung_up()
        began = time.monotonic()
        _reading.add(self)
        try:
            data = super().recv(size, flags | (socket.MSG_DONTWAIT if _stopping else 0))
        except BlockingIOError:
            self._waited = READ_SECONDS
            raise _hung_up() from None
        finally:
            _reading.discard(self)
        late = time.monotonic() - began - len(data) / _SLOWEST_BYTES_A_SECOND
        self._waited = max(0, self._waited + late)
        return data

    def sendall(self, data: "ReadableBuffer", flags: int = 0, /) -> None:
        try:
            super().sendall(data, flags)
        except BlockingIOError:
            raise _hung_up() from None

    def shutdown(self, how: int, /) -> None:
        self._closing = True
        super().shutdown(how)


def stop_reading() -> None:
    """Wait for no client any longer. Requests that have arrived are still answered."""
    global _stopping
    _stopping = True
    for connection in list(_reading):
        with suppress(OSError):  # It closed meanwhile.
            connection.shutdown(socket.SHUT_RD)


def _hung_up() -> OSError:
    return ConnectionResetError(errno.ECONNRESET, "The client took too long")
