from agentmemory.server.features import load_features
from agentmemory.store.record import KINDS
from agentmemory.transfer.format import collections


def test_an_empty_export_has_the_collections_that_node_requires(api):
    exported = api.get("/export")

    assert (exported["version"], exported["formatVersion"]) == ("0.9.29", 1)
    assert exported["observations"] == {}
    assert exported["sessions"] == exported["memories"] == exported["summaries"] == []


def test_every_portable_kind_has_a_collection_name_of_its_own(api):
    load_features()
    frame = {"version", "formatVersion", "generator", "exportedAt", "history", "tombstones"}

    assert set(collections().values()) == {kind for kind in KINDS.values() if kind.portable}
    assert not collections().keys() & {*frame, "pagination", "strategy", "exportData"}


def test_an_isolated_agent_exports_only_its_own_records(make_api):
    api = make_api(AGENTMEMORY_AGENT_SCOPE="isolated", AGENT_ID="a")
    mine = api.remember("marker-a")
    api.remember("marker-b", agentId="b")

    exported = api.get("/export")

    assert [memory["id"] for memory in exported["memories"]] == [mine["id"]]
    assert "marker-b" not in str(exported)
    assert "tombstones" not in exported


def test_the_tool_refuses_to_flood_a_model_and_says_what_to_do(api):
    api.remember("small")
    assert len(api.tool("memory_export")["memories"]) == 1
    api.remember("large " * 20_000)

    result = api.post("/mcp/call", name="memory_export", arguments={})

    assert result["isError"]
    assert "2 memories" in result["content"][0]["text"]
    assert "agentmemory export FILE" in result["content"][0]["text"]
    assert len(api.get("/export")["memories"]) == 2
