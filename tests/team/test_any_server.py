"""What one server acknowledged, the next request on another sees."""

import json
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support.api import bearer
from tests.support.embedding_server import FakeEmbeddings
from tests.support.needs import eventually
from tests.support.postgres import PASSWORD
from tests.support.server import ServerProcess


@pytest.fixture(scope="module")
def pair(postgres_server, tmp_path_factory):
    """Two servers that start together on an empty database."""
    with closing(FakeEmbeddings()) as model, ExitStack() as stack, ThreadPoolExecutor() as pool:
        settings = {"AGENTMEMORY_DATABASE_URL": postgres_server.new_database(), **model.as_openai}
        homes = [tmp_path_factory.mktemp("member") for _ in range(2)]
        starting = [pool.submit(ServerProcess, home, settings) for home in homes]
        for each in starting:
            if not each.exception():
                stack.callback(each.result().close)
        yield [each.result() for each in starting]


@pytest.fixture
def project():
    return f"shop-{secrets.token_hex(4)}"


def found(server, query, project, **fields):
    return [hit["id"] for hit in server.search(query, project=project, **fields)]


def frames(socket, until):
    received = [json.loads(socket.recv(30))]
    while received[-1].get("id") != until:
        received.append(json.loads(socket.recv(30)))
    return received


def test_a_write_and_a_forget_reach_the_next_search(pair, project):
    for number in range(10):
        writer, reader = pair if number % 2 else pair[::-1]
        memory = writer.remember(f"wombat{number} sleeps here", project=project)
        assert found(reader, f"wombat{number}", project) == [memory["id"]]
        reader.post("/forget", memoryId=memory["id"])
        assert found(writer, f"wombat{number}", project) == []


def test_forget_does_not_claim_that_the_bytes_are_gone(pair, project):
    reply = pair[0].post("/forget", memoryId=pair[0].remember("x", project=project)["id"])
    assert reply["bytesCleared"] is False
    assert "standbys" in reply["bytesNote"]


def test_each_server_searches_by_the_vectors_that_either_made(pair, project):
    memory = pair[0].remember("the automobile needs fuel", project=project)
    for server in pair:
        eventually(lambda each=server: found(each, "car", project) == [memory["id"]])


def test_the_capture_switch_holds_at_once_on_the_other(pair, project):
    one, other = pair
    assert "observationId" in other.run_command("make a", project=project, session=project)
    one.post("/projects/configure", project=project, capture=False)
    assert "observationId" not in other.run_command("make b", project=project, session=project)
    one.post("/projects/configure", project=project, capture=True)
    assert "observationId" in other.run_command("make c", project=project, session=project)


def test_a_tenant_and_a_token_work_on_both_until_revoked(pair):
    one, other = pair
    memory = one.remember("acme's own", tenant_id="acme")
    token = one.post("/tokens", tenant="acme")
    headers = bearer(token["token"])
    assert [each["id"] for each in other.get("/memories", headers=headers)["memories"]] == [
        memory["id"]
    ]
    assert other.get("/tokens")["tenants"] == ["default", "acme"]
    with connect(f"{other.stream_url}?token={token['token']}") as socket:
        one.post("/tokens/revoke", id=token["id"])
        other.get("/memories", headers=headers, expect=401)
        with pytest.raises(ConnectionClosed, match="revoked"):
            socket.recv(30)


def test_a_stream_hears_both_servers_and_resumes_on_the_other(pair, project):
    one, other = pair

    def write(count):
        return [pair[n % 2].remember(secrets.token_hex(), project=project) for n in range(count)]

    with connect(f"{one.stream_url}?hello=true") as socket:
        start = json.loads(socket.recv(30))["seq"]
        early = write(4)
        heard = frames(socket, early[-1]["id"])
    late = write(4)
    with connect(f"{other.stream_url}?since={heard[-1]['seq']}") as socket:
        heard += frames(socket, late[-1]["id"])
    ours = [each["id"] for each in heard if each.get("kind") == "memory"]
    assert ours == [each["id"] for each in early + late]
    with connect(f"{other.stream_url}?since={start}") as socket:
        assert [each["seq"] for each in frames(socket, late[-1]["id"])] == [
            each["seq"] for each in heard
        ]


def test_events_of_one_session_sent_to_both_at_once_are_counted_once(pair, project):
    def send(number):
        event = {"timestamp": f"2026-03-02T09:00:{number // 2:02}Z", "session": project}
        return pair[number % 2].run_command(f"make {number // 2}", project=project, **event)

    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(send, range(80)))
    assert len({each["observationId"] for each in replies if "observationId" in each}) == 40
    (session,) = pair[1].get("/sessions", project=project)["sessions"]
    assert session["observationCount"] == 40


def test_the_password_is_in_no_log_and_no_report(pair):
    for server in pair:
        health = server.get("/health")
        assert (health["database"], health["status"]) == ("postgresql", "healthy")
        assert health["storage"]["path"].startswith("postgresql://127.0.0.1:")
        assert PASSWORD not in server.log.read_text() + json.dumps(health)
        assert list(server.home.glob("*.db")) == []
