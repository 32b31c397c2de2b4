"""The graph, snapshots, patterns, look-ups, clearing out, and health."""

from contextlib import closing

import pytest

from tests.support.llm import FakeLlm


def edit(api, path, **fields):
    return api.observe({"tool_name": "Edit", "tool_input": {"file_path": path}}, **fields)


def names(api, **fields):
    return [node["name"] for node in api.post("/graph/query", **fields)["nodes"]]


def contents(api):
    return sorted(memory["content"] for memory in api.get("/memories", latest=True)["memories"])


def test_the_graph_is_searched_walked_and_paged(api):
    for text in ("[[Cart]] calls tax.py", "tax.py reads rates.json", "[[Alone]] stands apart"):
        api.remember(text)
    assert names(api, query="TAX") == ["tax.py"]
    assert names(api, startNodeId="Cart", maxDepth=1) == ["Cart", "tax.py"]
    assert names(api, startNodeId="cart", nodeType="file") == ["tax.py", "rates.json"]
    page = api.post("/graph/query", limit=2)
    assert (page["totalNodes"], page["totalEdges"], page["truncated"]) == (4, 2, True)
    (edge,) = page["edges"]
    assert {edge["sourceNodeId"], edge["targetNodeId"]} == {node["id"] for node in page["nodes"]}
    assert api.post("/graph/snapshot-rebuild")["topNodes"][0]["name"] == "tax.py"


def test_built_nodes_go_with_their_observations_or_a_reset(api):
    api.remember("See [[Billing]]")
    seen = edit(api, "cart.py")["observationId"]
    assert [api.post("/graph/build")["nodes"] for _ in range(2)] == [2, 0]  # And a concept.
    given = [{"id": seen, "files": ["cart.py"], "concepts": ["totals"]}]
    added = api.post("/graph/extract", observations=given)
    assert (added["nodesAdded"], added["edgesAdded"]) == (1, 1)
    api.post("/graph/reset")
    assert names(api) == ["Billing"]
    assert api.post("/graph/build")["nodes"] == 2
    api.post("/forget", ids=[seen])
    api.post("/graph/extract", observations=given)
    assert names(api) == ["Billing"]


def test_a_restore_undoes_changes_keeps_additions_and_revives_nothing(api):
    changed, forgotten = (api.remember(text)["id"] for text in ("Port 80", "A mistake"))
    api.post("/slot", label="notes", content="before")
    api.advance(minutes=1)
    snapshot = api.tool("memory_snapshot_create", message="Safe")["snapshot"]
    assert snapshot["stats"]["memories"] == 2
    assert api.get("/snapshots")["snapshots"][0]["commitHash"] == snapshot["commitHash"]
    api.advance(minutes=1)
    api.post("/evolve", memoryId=changed, newContent="Port 81")
    api.post("/slot", label="notes", content="after")
    api.post("/forget", memoryId=forgotten)
    api.remember("Newer")
    api.advance(minutes=1)
    for restored in (2, 0):
        reply = api.post("/snapshot/restore", commitHash=snapshot["commitHash"])
        assert (len(reply["restored"]), reply["skipped"]) == (restored, [])
        assert contents(api) == ["Newer", "Port 80"]
    assert api.get("/slot", label="notes")["slot"]["content"] == "before"
    api.post("/snapshot/restore", commitHash="2026-01-01", expect=404)


def test_patterns_need_several_sessions(api):
    failure = {"output": "ModuleNotFoundError: No module named 'yaml'", "exit_code": 1}
    for session in ("s1", "s2", "s3"):
        if session == "s2":
            assert api.post("/patterns")["patterns"] == []
        edit(api, "api.py", session=session)
        edit(api, "schema.sql", session=session)
        api.run_command("python app.py", failure, session=session)
        api.post("/session/end", sessionId=session)
        api.run_jobs()
    found = {each["type"]: each for each in api.tool("memory_patterns", project="shop")["patterns"]}
    assert found["co_change"]["files"] == ["api.py", "schema.sql"]
    assert sorted(found["error_repeat"]["sessions"]) == ["s1", "s2", "s3"]
    assert "A change to api.py" in str(api.post("/generate-rules", project="shop")["rules"])
    assert "api.py" in api.post("/file-context", files=["api.py"], project="shop")["context"]


def test_relations_are_followed_hop_by_hop(api):
    a, b, c = (api.remember(text)["id"] for text in ("one", "two", "three"))
    api.post("/relations", sourceId=a, targetId=b, type="extends", confidence=0.9)
    api.post("/relations", sourceId=c, targetId=b, type="related", confidence=0.2)

    def reached(**fields):
        results = api.tool("memory_relations", memoryId=a, **fields)["results"]
        return [(each["memory"]["id"], each["hop"]) for each in results]

    assert reached() == [(b, 1), (c, 2)]
    assert reached(maxHops=1) == reached(minConfidence=0.3) == [(b, 1)]


def test_a_memory_cites_its_observations_and_their_nodes_go_stale_with_it(api):
    seen = edit(api, "cart.py")["observationId"]
    api.post("/graph/build")
    memory = {"id": "mem_1", "content": "Totals are cached", "sourceObservationIds": [seen]}
    api.post("/import", exportData={"version": "0.9.29", "memories": [memory]})
    (citation,) = api.tool("memory_verify", id="mem_1")["citations"]
    assert (citation["observationId"], citation["sessionProject"]) == (seen, "shop")
    assert api.post("/verify", id=seen)["session"]["id"] == "s1"
    api.post("/cascade-update", supersededMemoryId="mem_1", expect=409)
    api.post("/evolve", memoryId="mem_1", newContent="Totals are not cached")
    assert api.post("/cascade-update", supersededMemoryId="mem_1")["flagged"]["nodes"] == 2
    assert names(api) == []


def test_insights_are_searched_alone(api):
    for text in ("Redis holds sessions", "Redis evicts at night", "Redis needs a password"):
        api.remember(text, concepts=["redis"])
    (insight,) = api.post("/reflect")["insights"]
    (hit,) = api.post("/insights/search", query="redis")["insights"]
    assert (hit["id"], hit["score"] > 0) == (insight["id"], True)
    assert api.post("/insights/search", query="redis", minConfidence=0.99)["insights"] == []


@pytest.mark.parametrize("route", ["/evict", "/auto-forget"])
def test_clearing_out_takes_only_what_was_given_a_time_to_live(api, route):
    api.remember("Brief", ttlDays=1)
    api.remember("Old")
    edit(api, "cart.py")
    api.advance(days=900)
    api.post(route, dryRun=True)
    assert len(api.get("/export")["memories"]) == 2
    api.post(route)
    export = api.get("/export")
    assert ([each["content"] for each in export["memories"]], len(export["observations"])) == (
        ["Old"],
        1,
    )


@pytest.mark.parametrize("route", ["/evict", "/auto-forget"])
def test_what_an_expired_memory_replaced_is_current_again(api, route):
    lasting = api.remember("Deploy on any day")
    api.remember("No deploys this week", ttlDays=7, supersedes=[lasting["id"]])
    api.advance(days=8)
    api.post(route)
    assert contents(api) == ["Deploy on any day"]


def test_a_bulk_delete_spares_the_earlier_versions_that_its_filters_leave_out(api):
    replaced, reworded = api.remember("Replaced", type="fact"), api.remember("Reworded")
    api.advance(days=2)
    api.remember("Bug", type="bug", supersedes=[replaced["id"]])
    api.post("/evolve", memoryId=reworded["id"], newContent="Rewording")
    assert api.post("/governance/bulk-delete", type="bug")["deleted"] == 1
    assert contents(api) == ["Replaced", "Rewording"]
    assert api.post("/governance/bulk-delete", dateFrom="2026-03-03")["deleted"] == 1
    assert contents(api) == ["Replaced", "Reworded"]
    assert "Rewording" not in str(api.get("/export"))


def test_a_bulk_delete_needs_a_filter_and_obeys_every_one(api):
    route = "/governance/bulk-delete"
    api.remember("early bug", type="bug", project="a")
    api.advance(days=2)
    for text, kind, project in (("bug", "bug", "a"), ("fact", "fact", "a"), ("b's", "bug", "b")):
        api.remember(text, type=kind, project=project)
    for fields in ({}, {"type": []}, {"type": "bug", "dryrun": True}, {"dateTo": "soon"}):
        api.post(route, **fields, expect=400)
    api.post(route, type="bug", project=" ", expect=400)
    assert api.post(route, qualityBelow=7)["deleted"] == 0
    filters = {"type": ["bug"], "dateFrom": "2026-03-03", "project": "a"}
    assert api.post(route, **filters, dryRun=True)["wouldDelete"] == 1
    assert api.post(route, **filters)["deleted"] == 1
    assert contents(api) == ["b's", "early bug", "fact"]


def test_health_has_what_nodes_status_command_reads(make_api):
    with closing(FakeLlm()) as llm:
        api = make_api(GRAPH_EXTRACTION_ENABLED=True, **llm.settings())
        reply = api.get("/health")
        memory = reply["health"]["memory"]
        assert 2**20 < memory["heapUsed"] < memory["heapTotal"]
        assert (reply["circuitBreaker"]["state"], reply["functionMetrics"]) == ("closed", [])
        llm.status = 400
        for number in range(3):
            api.remember(f"Kim owns service {number}")
            api.run_jobs()
            api.advance(seconds=21)
        reply = api.get("/health")
    assert reply["circuitBreaker"]["state"] == "open"
    assert reply["functionMetrics"][0]["failureCount"] >= 3
