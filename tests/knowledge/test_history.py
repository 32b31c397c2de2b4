import json

import pytest

from agentmemory.common.clock import to_iso


@pytest.fixture
def moved(api):
    """The port was 8080 at the snapshot `before`, and is 9090 a day later."""
    old = api.remember("port is 8080", project="shop")
    api.post("/slot", label="guidance", content="Go slowly", project="shop")
    api.post("/facts", subject="api", predicate="owner", object="Mara", project="shop")
    api.advance(hours=1)
    then = api.post("/snapshots", name="before")["snapshot"]["createdAt"]
    api.advance(days=1)
    new = api.post("/evolve", memoryId=old["id"], newContent="port is 9090")["memory"]
    api.post("/slot", label="guidance", content="Go quickly", project="shop")
    api.post("/facts", subject="api", predicate="owner", object="Zed", project="shop")
    api.remember("Deploys need the VPN", project="shop")
    api.observe({"prompt": "Rewrite the quokka importer"}, hook="prompt_submit")
    api.advance(hours=1)
    return then, old, new


def current(api, **query):
    return [each["content"] for each in api.get("/memories", latest=True, **query)["memories"]]


def test_the_present_has_only_the_new_value_with_its_date(api, moved):
    told = api.post("/context", project="shop")["context"]
    assert "port is 9090 (fact, 2026-03-03)" in told
    assert "8080" not in told + json.dumps(api.search("port"))
    assert [hit["narrative"] for hit in api.search("api owner")] == ["api owner Zed"]


def test_memories_search_and_context_answer_as_of_a_time(api, moved):
    then = moved[0]
    listed = api.get("/memories", asOf=then)
    assert ([m["content"] for m in listed["memories"]], listed["total"]) == (["port is 8080"], 1)
    assert current(api, asOf=then, project="other") == current(api, asOf="2020-01-01") == []
    assert [hit["narrative"] for hit in api.search("port", asOf=then)] == ["port is 8080"]
    assert [hit["narrative"] for hit in api.search("api owner", asOf=then)] == ["api owner Mara"]
    told = api.post("/context", project="shop", asOf=then)["context"]
    assert all(text in told for text in ("8080", "Go slowly", "Mara"))
    assert not any(text in told for text in ("9090", "quickly", "Zed", "VPN", "quokka"))


def test_a_session_is_told_only_as_far_as_it_had_got(api):
    api.observe({"prompt": "Fix the cart"}, hook="prompt_submit")
    api.advance(hours=1)
    then = to_iso(api.now())
    api.advance(hours=1)
    api.observe({"prompt": "Now rewrite the quokka importer from scratch"}, hook="prompt_submit")
    api.advance(hours=1)
    api.post("/session/end", sessionId="s1")
    api.run_jobs()
    assert "quokka" in api.post("/context", project="shop")["context"]
    told = api.post("/context", project="shop", asOf=then)["context"]
    assert ("Fix the cart" in told, "quokka" in told) == (True, False)


def test_pages_of_the_past_are_the_pages_that_were(api):
    ids = [api.remember(f"Note {letter}")["id"] for letter in "abcdef"]
    then, pages = to_iso(api.now()), [current(api, limit=2, offset=n) for n in (0, 2, 4)]
    api.advance(hours=1)
    for memory_id in ids[1::2]:
        api.post("/memories/update", id=memory_id, tier="archival")
    assert [current(api, asOf=then, limit=2, offset=n) for n in (0, 2, 4)] == pages


def test_the_past_does_not_show_what_was_forgotten(api, moved):
    api.post("/forget", memoryId=moved[2]["id"])
    assert current(api, asOf=moved[0]) == []
    assert "port" not in json.dumps(api.get("/diff", since="2020-01-01"))


def test_diff_from_a_snapshot(api, moved):
    changes = api.get("/diff", **{"from": "before"})["changes"]
    assert {(c["change"], c["text"], c.get("before")) for c in changes} == {
        ("changed", "port is 9090", "port is 8080"),
        ("added", "Deploys need the VPN", None),
        ("changed", "guidance: Go quickly", "guidance: Go slowly"),
        ("added", "api owner Zed (from 2026-03-03)", None),
        (
            "changed",
            "api owner Mara (from 2026-03-02 until 2026-03-03)",
            "api owner Mara (from 2026-03-02)",
        ),
    }
    assert api.get("/diff", since="before", project="other")["changes"] == []
    assert "snapshot" in api.get("/diff", since="nonesuch", expect=400)["error"]
    api.post("/snapshots", name="before", expect=409)


@pytest.mark.parametrize(("which", "as_of"), [(1, None), (2, None), (2, "before"), (1, "before")])
def test_restoring_a_memory_makes_a_new_version(api, moved, which, as_of):
    restored = api.post("/versions/restore", id=moved[which]["id"], asOf=as_of)["record"]
    assert (restored["version"], restored["parentId"]) == (3, moved[2]["id"])
    assert current(api) == ["port is 8080", "Deploys need the VPN"]


def test_restoring_a_slot_and_the_loser_of_a_conflict(api, moved):
    slot = api.get("/slot", label="guidance", project="shop")["slot"]
    assert api.post("/versions/restore", id=slot["id"])["record"]["content"] == "Go slowly"
    ids = [moved[2]["id"], api.remember("port is 7070", project="shop")["id"]]
    api.post("/conflicts/resolve", ids=ids, strategy="newest")
    api.post("/versions/restore", id=ids[0])
    assert {"port is 7070", "port is 9090"} <= set(current(api))
    api.post("/versions/restore", id=ids[1], expect=404)
