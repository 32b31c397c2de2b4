"""A server is killed, stopped or left behind, or PostgreSQL crashes, while work goes on."""

import errno
import itertools
import json
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import httpx2
import pytest
from websockets.sync.client import connect

from agentmemory.store.postgres import changes
from tests.support.hook import bash_event, run_hook, user_environment
from tests.support.needs import eventually
from tests.support.postgres import PASSWORD, execute


class Load:
    """Writers that go on whatever happens, and note what each request came to."""

    def __init__(self):
        self.acknowledged, self.refusals, self.unanswered = [], [], []
        self._numbers = itertools.count()
        self._stop = threading.Event()

    @contextmanager
    def on(self, *servers):
        with ThreadPoolExecutor(2 * len(servers)) as pool:
            writers = [pool.submit(self._write, server) for server in servers * 2]
            try:
                self.wait_for_more()
                yield self
            finally:
                self._stop.set()
            for writer in writers:
                writer.result()

    def wait_for_more(self):
        so_far = len(self.acknowledged)
        eventually(lambda: len(self.acknowledged) >= so_far + 20)

    def _write(self, server):
        while not self._stop.is_set():
            command = f"make target-{next(self._numbers)}"
            data = {"tool_name": "Bash", "tool_input": {"command": command}}
            event = {
                "hookType": "post_tool_use",
                "sessionId": "s1",
                "project": "shop",
                "data": data,
            }
            event |= {"cwd": "/code/shop", "timestamp": server.now().isoformat()}
            try:
                response = server.http.post("/agentmemory/observe", json=event)
            except httpx2.TransportError:
                self.unanswered.append(command)
                self._stop.wait(0.05)
                continue
            if response.is_success:
                self.acknowledged.append(command)
            else:
                self.refusals.append((response.status_code, response.json()["error"]))
                self._stop.wait(0.05)


def stored_commands(server):
    (observations,) = server.get("/export")["observations"].values()
    return [each["toolInput"]["command"] for each in observations]


def test_killing_a_server_loses_nothing_and_the_other_goes_on(add_server):
    one, other = add_server(), add_server()
    with Load().on(one, other) as load:
        one.kill()
        load.wait_for_more()
    stored = stored_commands(other)
    assert set(load.acknowledged) <= set(stored)
    assert load.refusals == []
    assert other.get("/sessions")["sessions"][0]["observationCount"] == len(set(stored))


def test_a_stopped_server_first_finishes_the_requests_that_it_has(add_server, database):
    server = add_server()
    waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    execute(
        database,
        """CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS
           'BEGIN PERFORM pg_sleep(2); RETURN NEW; END';
           CREATE TRIGGER slow BEFORE INSERT ON agentmemory_default.records
           FOR EACH ROW WHEN (NEW.kind = 'memory') EXECUTE FUNCTION slow()""",
    )
    with ThreadPoolExecutor() as pool:
        saving = pool.submit(server.remember, "under way")
        eventually(lambda: execute(database, waiting))
        server.process.terminate()
        assert saving.result()["content"] == "under way"
    assert server.process.wait(30) == 0
    assert "Traceback" not in server.log.read_text()


def test_a_crash_of_postgresql_gives_503_and_then_passes(add_server, postgres_server, tmp_path):
    one, other = add_server(), add_server()
    developer = user_environment(tmp_path, one.url)
    with Load().on(one, other) as load:
        postgres_server.crash()
        try:
            eventually(lambda: len(load.refusals) > 8)
            assert one.get("/readyz", expect=503) == {"status": "unavailable"}
            one.get("/livez")
            run_hook("claude-code", bash_event(tmp_path, "make spooled"), developer)
        finally:
            postgres_server.start()
        load.wait_for_more()
    assert load.unanswered == []
    for status, message in load.refusals:
        assert (status, message[:24]) == (503, "Cannot use postgresql://")
    for server in (one, other):
        server.get("/readyz")
        assert server.get("/health")["status"] == "healthy"
        assert server.search(load.acknowledged[-1])[0]["title"].endswith(load.acknowledged[-1])
        assert PASSWORD not in server.log.read_text()
    run_hook("claude-code", bash_event(tmp_path, "make later"), developer)
    eventually(lambda: "make spooled" in json.dumps(other.get("/export")))
    exported = json.dumps(other.get("/export"))
    assert all(f'"{command}"' in exported for command in load.acknowledged)


def test_a_stream_resumes_on_a_server_that_started_after_it_broke(add_server):
    old = add_server()
    with connect(f"{old.stream_url}?hello=true") as stream:
        position = json.loads(stream.recv(30))["seq"]
    missed = old.remember("written during the upgrade")
    old.close()
    with connect(f"{add_server().stream_url}?since={position}") as stream:
        frame = json.loads(stream.recv(30))
    assert (frame["id"], frame["seq"]) == (missed["id"], position + 1)


def test_a_server_that_fell_behind_the_log_reads_afresh(add_api, monkeypatch):
    monkeypatch.setattr(changes, "_KEPT", 3)
    monkeypatch.setattr(changes, "_TRIMMED_EVERY", 1)
    busy, paused = add_api(), add_api()
    assert paused.search("wombat") == []
    busy.remember("a wombat")
    for number in range(5):
        busy.remember(f"note {number}")
    assert len(paused.search("wombat")) == 1


def test_a_server_notices_that_the_database_was_restored(add_api, database, postgres_server):
    server, name = add_api(), database.rpartition("/")[2]
    server.remember("a koala")
    disconnect = f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'"
    execute(postgres_server.url(), disconnect)
    backup = postgres_server.new_database(f"TEMPLATE {name}")
    server.remember("a wombat")
    assert len(server.search("wombat")) == 1
    postgres_server.drop(database)
    execute(postgres_server.url(), f"ALTER DATABASE {backup.rpartition('/')[2]} RENAME TO {name}")
    # It takes the wombat's number and its place in the log.
    emu = add_api().remember("an emu")
    assert [each["id"] for each in server.search("emu")] == [emu["id"]]
    assert server.search("wombat") == []


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere new connections wait, and then fail")
def test_a_stopped_server_refuses_connections_and_takes_a_request_on_its_way(add_server):
    server, body = add_server(), b'{"content": "on its way"}'
    address = ("127.0.0.1", server.http.base_url.port)

    def is_refused():
        with socket.socket() as probe:
            return probe.connect_ex(address) == errno.ECONNREFUSED

    with closing(HTTPConnection(*address)) as proxy:
        proxy.request("GET", "/agentmemory/readyz")
        proxy.getresponse().read()
        proxy.putrequest("POST", "/agentmemory/remember")
        proxy.putheader("Content-Type", "application/json")
        proxy.putheader("Content-Length", len(body))
        proxy.endheaders()
        server.process.terminate()
        eventually(is_refused)
        proxy.send(body)
        assert proxy.getresponse().status == 201


def test_a_database_whose_tables_are_away_gives_503(add_api, database):
    api = add_api()
    execute(database, "ALTER SCHEMA agentmemory_default RENAME TO away")
    assert "being restored" in api.get("/memories", expect=503)["error"]
    execute(database, "ALTER SCHEMA away RENAME TO agentmemory_default")
    api.get("/memories")
