"""Passes an agent's event, unread, to the server that holds the data folder, and prints the answer.

On any trouble the full hook runs instead. This module is the whole cost of a usual tool call, so it
imports only what is built into the interpreter: `os` alone would add a fifth to its time.

The server keeps a private note in the data folder, with a port and two random words. The relay
says the first word, and sends nothing more until it has heard the second.
"""

import _socket
import _thread
import sys
import time

from agentmemory import __version__

if sys.platform == "win32":
    import os as system
else:
    import posix as system

_HOME_VARIABLE = "USERPROFILE" if sys.platform == "win32" else "HOME"

NOTE_NAME = "server.relay"
# The note's first word. Any other server, such as one in a container, might read events otherwise.
EDITION = f"{__version__}-{sys.platform}"
# Parsing more would hold up the server's other requests.
MOST_BYTES = 4 * 1024 * 1024
# A reply opens with one of the first two, and is whole only with the third.
ANSWERED, DECLINED, END = b"+", b"-", b"\0"
# The agents' readers take these from their own process, so the server must have the same.
SHARED_VARIABLES = (_HOME_VARIABLE, "COPILOT_HOME")

# Beside those that start with AGENTMEMORY_.
_SENT_VARIABLES = ("AGENT_ID", "III_REST_PORT", "PORT", "CLAUDE_PROJECT_DIR", *SHARED_VARIABLES)
# Windows retries a refused connection for two seconds; a live local server accepts at once.
_CONNECT_SECONDS = 0.25


class _Input:
    """Reads stdin in a thread, so that one that never closes cannot hold the agent."""

    def __init__(self) -> None:
        self._data = b""
        self._reading = _thread.allocate_lock()
        self._reading.acquire()
        _thread.start_new_thread(self._read, ())

    def _read(self) -> None:
        try:
            self._data = sys.stdin.buffer.read()
        finally:
            self._reading.release()

    def whole(self, seconds: float = -1) -> bytes:
        if not self._reading.acquire(timeout=seconds):
            raise TimeoutError("The hook's input did not end.")
        self._reading.release()
        return self._data


def main() -> None:
    started, millis = time.monotonic(), time.time_ns() // 1_000_000
    given, variables = _Input(), _variables()
    try:
        output = _relay(sys.argv[1:], variables, given, started, millis)
    except Exception as error:
        if "AGENTMEMORY_HOOK_PROBE" in variables:
            print(f"The relay was not used. {error}", file=sys.stderr, flush=True)
        from agentmemory.agents import hook

        # With the same time, an event that the server did store is known when it comes again.
        hook.run(given.whole, started, millis)
    try:
        sys.stdout.buffer.write(output)
        sys.stdout.buffer.flush()
    finally:
        system._exit(0)


def view_of_files(folder: str) -> str:
    """The same in two processes only if a path means the same file to both."""
    marks = []
    for path in (folder, "/proc/self/ns/mnt"):
        try:
            status = system.stat(path)
        except OSError:
            continue
        marks.append(f"{status.st_dev}:{status.st_ino}")
    return " ".join(marks)


def _variables() -> dict[str, str]:
    """Only what the hook reads: the rest of an agent's environment holds its keys."""
    variables = {_text(name): value for name, value in system.environ.items()}
    return {
        name: _text(value)
        for name, value in variables.items()
        if name.startswith("AGENTMEMORY_") or name in _SENT_VARIABLES
    }


def _text(value: str | bytes) -> str:
    if isinstance(value, str):
        return value
    return value.decode(sys.getfilesystemencoding(), "surrogateescape")


def _relay(
    arguments: list[str], variables: dict[str, str], given: _Input, started: float, millis: int
) -> bytes:
    home = _data_folder(arguments, variables)
    try:
        with open(f"{home}/{NOTE_NAME}", "rb", buffering=0) as note:  # noqa: PTH123
            edition, port, greeting, proof, usual_seconds = note.read().split()
    except FileNotFoundError:
        raise ConnectionError("No server of this release holds the data folder.") from None
    if edition.decode() != EDITION:
        raise ConnectionError("The server is of another version or system.")
    if _events_wait(home):
        raise ConnectionError("Earlier events are waiting.")
    seconds = float(variables.get("AGENTMEMORY_HOOK_TIMEOUT") or usual_seconds)
    if not 0 < seconds <= 60:
        raise ValueError("AGENTMEMORY_HOOK_TIMEOUT is out of range.")
    deadline = started + seconds
    link = _socket.socket()
    try:
        link.settimeout(_CONNECT_SECONDS)
        # An address in bytes spares the import of the IDNA codec.
        link.connect((b"127.0.0.1", int(port)))
        link.sendall(greeting)
        folder = system.getcwd()
        fields = [arguments[0], str(millis), folder, view_of_files(folder)]
        fields += [f"{name}={value}" for name, value in variables.items()]
        head = "\0".join(fields).encode(errors="surrogatepass")
        payload = given.whole(_left(deadline))
        if len(head) + len(payload) > MOST_BYTES:
            raise ValueError("The event is too large.")
        if _receive(link, deadline) != proof:
            raise ConnectionError("What answered does not hold the data folder.")
        link.settimeout(_left(deadline))
        link.sendall(b"%d %d\n%b%b" % (len(head), len(payload), head, payload))
        reply = _receive(link, deadline)
    finally:
        link.close()
    if not reply.startswith(ANSWERED):
        raise ConnectionError(reply[1:].decode(errors="replace"))
    return reply[1:]


def _data_folder(arguments: list[str], variables: dict[str, str]) -> str:
    if len(arguments) == 3 and arguments[1] == "--home":
        variables["AGENTMEMORY_HOME"] = arguments[2]
    folder = variables.get("AGENTMEMORY_HOME") or "~/.agentmemory"
    if folder.startswith(("~/", "~\\")):
        return variables[_HOME_VARIABLE] + folder[1:]
    return folder


def _events_wait(home: str) -> bool:
    """Then the server has lately failed, and the full hook knows whether to wait for it."""
    try:
        spools = [name for name in system.listdir(f"{home}/spool") if name.endswith("@local")]
    except FileNotFoundError:
        return False
    names = (name for spool in spools for name in system.listdir(f"{home}/spool/{spool}"))
    return any(name.endswith(".event") for name in names)


def _receive(link: _socket.socket, deadline: float) -> bytes:
    received = b""
    while not received.endswith(END):
        link.settimeout(_left(deadline))
        chunk = link.recv(65536)
        received += chunk
        if not chunk or len(received) > MOST_BYTES:
            raise ConnectionError("The server gave no whole answer.")
    return received[:-1]


def _left(deadline: float) -> float:
    seconds = deadline - time.monotonic()
    if seconds <= 0:
        raise TimeoutError("The server did not answer in time.")
    return seconds


if __name__ == "__main__":
    main()
