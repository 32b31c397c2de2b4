"""The server as a process: slow clients, signals and kills."""

import signal
import socket
import sys
import time
from contextlib import ExitStack, closing, suppress

import pytest
from websockets.sync.client import connect

from tests.support.needs import eventually
from tests.support.server import ServerProcess, has_ended, run_cli

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="gunicorn does not run on Windows")

HEAD = b"POST /agentmemory/reindex HTTP/1.1\r\nHost: localhost\r\n"
HALF_REQUESTS = {
    "nothing": b"",
    "half a head": HEAD,
    "half a body": HEAD + b"Content-Length: 100\r\n\r\n ",
    "half a chunk": HEAD + b"Transfer-Encoding: chunked\r\n\r\n20\r\n ",
}
IMPATIENT = """
from agentmemory.server.serve import serve
from agentmemory.server.web import connections
from agentmemory.settings import load_settings
connections.READ_SECONDS = 1
serve(load_settings())
"""


def port_of(server):
    return int(server.url.rpartition(":")[2])


def send(server, data):
    client = socket.create_connection(("127.0.0.1", port_of(server)), timeout=30)
    client.sendall(data)
    return client


def is_waiting(client):
    """Whether the server has neither answered nor hung up."""
    client.setblocking(False)
    try:
        client.recv(1)
    except BlockingIOError:
        return True
    except ConnectionError:
        pass
    return False


def test_capture_goes_on_beside_stalled_clients_and_dashboards_and_so_does_a_stop(server):
    server.run_command("warm up")
    with ExitStack() as stack:
        for _ in range(16):
            stack.enter_context(connect(server.stream_url, close_timeout=0))
        halves = [*HALF_REQUESTS.values()] * 16
        stalled = [stack.enter_context(send(server, half)) for half in halves]
        assert server.run_command("make")["observationId"]
        assert all(map(is_waiting, stalled))
        server.process.terminate()
        assert server.process.wait(60) == 0
    assert "Traceback" not in server.log.read_text()


@posix_only
def test_clients_that_stay_after_their_answer_hold_up_no_one(server):
    request = b"GET /agentmemory/livez HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
    with ExitStack() as stack:
        # Waiting two seconds for each to close would outlast the last one's patience.
        clients = [stack.enter_context(send(server, request)) for _ in range(60)]
        assert b"200 OK" in clients[-1].makefile("rb").read()


@posix_only
def test_a_request_that_stalls_or_trickles_is_cut_off_and_does_nothing(data_home):
    with closing(ServerProcess(data_home, {}, [sys.executable, "-c", IMPATIENT])) as server:
        stalled = {name: send(server, half) for name, half in HALF_REQUESTS.items() if half}
        with send(server, HEAD + b"X-Slow: ") as trickling, suppress(ConnectionError):
            for _ in range(300):
                trickling.sendall(b"x")
                time.sleep(0.1)
            pytest.fail("The server is still listening to it")
        answers = {}
        for name, client in stalled.items():
            with client:
                answers[name] = client.makefile("rb").read()[9:12]
        assert answers == {"half a head": b"", "half a body": b"408", "half a chunk": b"408"}
        with send(server, HALF_REQUESTS["half a body"]) as gone:
            gone.shutdown(socket.SHUT_WR)
            assert b"408" in gone.recv(20)
        assert "Traceback" not in server.log.read_text()


@posix_only
@pytest.mark.parametrize(
    ("victim", "name", "code"),
    [
        ("server", "SIGKILL", -9),
        ("server", "SIGHUP", -1),
        ("server", "SIGINT", 0),
        ("worker", "SIGKILL", 1),
    ],
)
def test_whatever_ends_the_server_frees_the_port_and_the_data(server, victim, name, code):
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN and name == "SIGHUP":
        name, code = "SIGTERM", 0  # Under nohup the server ignores it too.
    worker = server.worker
    assert (server.home / "server.pid").read_text() == str(server.process.pid)
    (worker if victim == "worker" else server.process).send_signal(getattr(signal, name))
    assert server.process.wait(60) == code
    eventually(lambda: has_ended(worker))
    socket.create_server(("127.0.0.1", port_of(server))).close()
    assert run_cli("stop").stdout == "No server is running.\n"
