import itertools
import os
import sqlite3
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx2
import pytest

from tests.support.needs import eventually
from tests.support.server import run_cli


def integrity(home):
    with closing(sqlite3.connect(home / "agentmemory.db")) as connection:
        return connection.execute("PRAGMA integrity_check").fetchone()[0]


def test_every_acknowledged_write_survives_a_kill(start_server):
    server = start_server()
    acknowledged = {}

    def write(name):
        for number in itertools.count():
            word = f"{name}{number}q"
            try:
                if name == "memory":
                    acknowledged[word] = server.remember(word)["id"]
                else:
                    acknowledged[word] = server.run_command(word, session=name)["observationId"]
            except httpx2.TransportError:
                return

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, name) for name in ("memory", "left", "right")]
        try:
            eventually(lambda: len(acknowledged) > 60 and "memory4q" in acknowledged)
        finally:
            server.kill()
    assert [writer.result() for writer in writers] == [None] * 3

    restarted = start_server(III_REST_PORT=server.url.rpartition(":")[2])
    for word, record_id in acknowledged.items():
        assert restarted.search(word)[0]["id"] == record_id
    assert integrity(server.home) == "ok"


def test_eight_writers_and_a_searcher_lose_nothing(server):
    done = threading.Event()

    def write(client):
        for number in range(50):
            server.run_command(f"build target{number}", session=f"client{client}")

    def search():
        while not done.is_set():
            server.search("build")

    with ThreadPoolExecutor(9) as pool:
        searcher = pool.submit(search)
        try:
            list(pool.map(write, range(8)))
        finally:
            done.set()
        searcher.result()
    assert [each["observationCount"] for each in server.get("/sessions")["sessions"]] == [50] * 8
    assert server.get("/observations", limit=1)["total"] == 400


def test_the_last_observation_past_the_cap_is_findable(make_api):
    api = make_api(MAX_OBS_PER_SESSION=5)
    for number in range(5):
        api.run_command(f"echo step{number}")
    api.run_command("echo final-fix")
    api.run_jobs()
    assert "final-fix" in api.search("final-fix")[0]["title"]
    assert api.search("step0")


def test_every_write_is_audited_with_agent_and_time_but_no_content(api):
    memory = api.remember("wombat9", agentId="reviewer")
    (entry,) = api.get("/audit")["entries"]
    assert (entry["agentId"], entry["timestamp"]) == ("reviewer", "2026-03-02T09:00:00.000Z")
    assert (entry["operation"], entry["targetIds"]) == ("remember", [memory["id"]])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")
@pytest.mark.sqlite_only
def test_the_database_is_private(api):
    api.remember("x")
    assert {path.stat().st_mode & 0o777 for path in api.home.glob("agentmemory.db*")} == {0o600}


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's file size")
@pytest.mark.sqlite_only
def test_a_full_disk_is_a_clear_error_and_unhealthy_until_there_is_room(server):
    import resource

    kept = server.remember("before")
    unlimited = resource.prlimit(server.worker.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.worker.pid, resource.RLIMIT_FSIZE, (2**19, unlimited[1]))
    refused = server.post("/remember", content=os.urandom(2**19).hex(), expect=503)
    assert (refused["code"], "space" in refused["error"]) == ("storage_failure", True)
    assert server.get("/health", expect=503)["status"] == "critical"
    assert 'storage_failing{tenant="default"} 1' in server.http.get("/metrics").text

    resource.prlimit(server.worker.pid, resource.RLIMIT_FSIZE, unlimited)
    after = server.remember("after")
    assert server.get("/health")["status"] == "healthy"
    assert [each["id"] for each in server.get("/memories")["memories"]] == [after["id"], kept["id"]]


def test_a_file_that_is_no_database_stops_start_up_and_is_left_alone(data_home):
    data_home.mkdir()
    (data_home / "agentmemory.db").write_bytes(b"not a database" * 1000)
    (line,) = run_cli("serve", "--port", 0, expect=1).stderr.splitlines()
    assert "damaged" in line
    assert (data_home / "agentmemory.db").read_bytes() == b"not a database" * 1000


@pytest.mark.sqlite_only
def test_a_damaged_page_is_an_error_and_stays_unhealthy(make_api, data_home):
    api = make_api()
    api.remember("x")
    api.close()
    with closing(sqlite3.connect(data_home / "agentmemory.db")) as connection:
        (page,) = connection.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = 'kv_store'"
        ).fetchone()
    with (data_home / "agentmemory.db").open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    api = make_api()
    assert "damaged" in api.get("/memories", expect=503)["error"]
    api.post("/remember", content="y", expect=503)
    assert api.get("/health", expect=503)["status"] == "critical"


@pytest.mark.sqlite_only
def test_reindex_rebuilds_lists_and_search_from_the_records_alone(api):
    api.remember("we chose jose")
    api.run_command("make jose")
    before = api.get("/memories"), api.get("/observations"), api.search("jose")
    with closing(sqlite3.connect(api.home / "agentmemory.db")) as connection, connection:
        for table in ("catalog", "tags", "terms"):
            connection.execute(f"DELETE FROM {table}")
        connection.execute("INSERT INTO term_index (term_index) VALUES ('delete-all')")
        connection.execute("INSERT INTO kv_store VALUES ('mem:memories', 'junk', '[]')")
    assert api.get("/memories")["total"] == 0
    assert api.post("/reindex")["skippedKeys"] == ["mem:memories/junk"]
    assert (api.get("/memories"), api.get("/observations"), api.search("jose")) == before
