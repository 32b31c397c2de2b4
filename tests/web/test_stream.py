import json

from websockets.sync.client import connect


def test_changes_arrive_numbered_and_a_gap_can_be_filled(server):
    with connect(server.stream_url) as socket:
        first = server.remember("one")
        frame = json.loads(socket.recv(30))
    assert (frame["type"], frame["action"], frame["record"]["id"]) == (
        "change",
        "created",
        first["id"],
    )
    second = server.remember("two")
    with connect(f"{server.stream_url}?since={frame['seq']}") as socket:
        missed = json.loads(socket.recv(30))
    assert (missed["id"], missed["seq"]) == (second["id"], frame["seq"] + 1)
    with connect(f"{server.stream_url}?since=1") as socket:
        assert json.loads(socket.recv(30)) == {"type": "reset", "seq": missed["seq"]}
