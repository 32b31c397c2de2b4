import json

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.support.needs import eventually


def refusal(url, **options):
    """Return the status that refused the handshake, or None if it succeeded."""
    try:
        with connect(url, **options):
            return None
    except InvalidStatus as error:
        return error.response.status_code


def test_changes_arrive_numbered_and_a_gap_can_be_filled(server):
    with connect(server.stream_url) as socket:
        first = server.remember("one")
        frame = json.loads(socket.recv(30))
    assert (frame["type"], frame["action"]) == ("change", "created")
    assert frame["record"]["id"] == first["id"]
    gone = server.remember("wombat9")
    server.post("/forget", memoryId=gone["id"])
    with connect(f"{server.stream_url}?since={frame['seq']}") as socket:
        missed = json.loads(socket.recv(30))
    assert (missed["id"], missed["action"], missed["seq"]) == (
        gone["id"],
        "deleted",
        frame["seq"] + 2,
    )
    assert "wombat9" not in str(missed)
    with connect(f"{server.stream_url}?since=1") as socket:
        assert json.loads(socket.recv(30)) == {"type": "reset", "seq": missed["seq"]}


def test_the_stream_has_the_apis_checks_and_a_cap(start_server):
    server = start_server(
        AGENTMEMORY_SECRET="s3",
        AGENTMEMORY_MAX_STREAMS=1,
        AGENT_ID="a",
        AGENTMEMORY_AGENT_SCOPE="isolated",
    )
    url = server.stream_url + "?token=s3"
    assert refusal(server.stream_url) == refusal(server.stream_url + "?token=wrong") == 401
    assert refusal(url, origin="https://other.example") == 403
    with connect(url) as socket:
        assert refusal(url) == 429
        server.remember("b's own", agentId="b")
        server.remember("a's own")
        assert json.loads(socket.recv(30))["record"]["content"] == "a's own"
    eventually(lambda: refusal(url) is None)


def test_a_token_gets_its_tenants_stream_until_it_is_revoked(server):
    server.remember("first", tenant_id="acme")
    token = server.post("/tokens", tenant="acme", readOnly=True)
    with connect(f"{server.stream_url}?token={token['token']}") as socket:
        server.remember("default's")
        server.remember("acme's", tenant_id="acme")
        assert json.loads(socket.recv(30))["record"]["content"] == "acme's"
        server.post("/tokens/revoke", id=token["id"])
        with pytest.raises(ConnectionClosed, match="1008"):
            socket.recv(30)


def test_a_reader_that_never_reads_blocks_neither_writes_nor_shutdown(server):
    with connect(server.stream_url, max_queue=1, max_size=None, compression=None, close_timeout=0):
        for number in range(60):
            server.post("/slot", label="big", content=str(number), description="🦓" * 100_000)
        assert server.get("/slot", label="big")["slot"]["content"] == "59"
        server.process.terminate()
        assert server.process.wait(60) == 0
