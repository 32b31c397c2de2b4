def current(api, **filters):
    return [
        memory["content"] for memory in api.get("/memories", latest=True, **filters)["memories"]
    ]


def test_a_saved_memory_has_the_shape_clients_read(api):
    reply = api.post(
        "/remember", content="We use jose", concepts="auth, jwt", type="odd", expect=201
    )
    memory = reply["memory"]
    assert memory["id"].startswith("mem_")
    assert memory["createdAt"] == "2026-03-02T09:00:00.000Z"
    assert (memory["type"], memory["concepts"]) == ("fact", ["auth", "jwt"])
    assert (memory["strength"], memory["version"], memory["isLatest"]) == (7, 1, True)
    assert "project" not in memory


def test_an_exact_repeat_reinforces_within_its_project_only(api):
    first = api.remember("Deploys need the VPN", project="a")
    again = api.remember("Deploys  need the VPN\n", project="a", concepts=["vpn"])
    elsewhere = api.remember("Deploys need the VPN", project="b")
    assert (again["id"], again["strength"], again["concepts"]) == (first["id"], 8, ["vpn"])
    assert elsewhere["id"] != first["id"]


def test_a_near_match_is_reported_and_both_stay(api):
    first = api.remember("The staging database listens on port 5432 behind the bastion")
    reply = api.post(
        "/remember", content="The staging database listens on port 6432 behind the bastion"
    )
    assert reply["similarTo"]["id"] == first["id"]
    assert len(current(api)) == 2


def test_evolving_leaves_the_old_fact_only_in_history(api):
    old = api.remember("port is 8080", project="shop")
    api.advance(days=1)
    new = api.post("/evolve", memoryId=old["id"], newContent="port is 9090")["memory"]
    assert (new["version"], new["parentId"], new["title"]) == (2, old["id"], "port is 9090")
    context = api.post("/context", project="shop")["context"]
    assert "port is 9090" in context
    assert "2026-03-03" in context
    assert "8080" not in context
    assert api.get(f"/memories/{new['id']}")["versions"][0]["content"] == "port is 8080"
    assert api.get("/memories", count=True) == {"total": 2, "latestCount": 1}
    refused = api.post("/evolve", memoryId=old["id"], newContent="port is 1", expect=409)
    assert new["id"] in refused["error"]


def test_superseding_an_unknown_memory_stores_nothing(api):
    kept = api.remember("first")
    api.post("/remember", content="second", supersedes=[kept["id"], "mem_missing"], expect=404)
    assert current(api) == ["first"]
    api.remember("second", supersedes=kept["id"])
    assert current(api) == ["second"]


def test_lists_page_and_filter(api):
    for number in range(5):
        api.remember(f"note {number}", project="a" if number % 2 else "b")
    api.remember("for everyone")
    assert current(api, project="a") == ["for everyone", "note 3", "note 1"]
    page = api.get("/memories", limit=2, offset=1)
    assert [memory["content"] for memory in page["memories"]] == ["note 4", "note 3"]
    assert page["total"] == 6


def test_relations_link_both_memories_once(api):
    one, two = api.remember("one")["id"], api.remember("two")["id"]
    for _ in range(2):
        api.post("/relations", sourceId=one, targetId=two, type="extends", expect=201)
    assert [item["targetId"] for item in api.get("/relations")["relations"]] == [two]
    assert api.get(f"/memories/{two}")["memory"]["relatedIds"] == [one]
    api.post("/relations", sourceId=one, targetId="mem_missing", type="related", expect=404)


def test_code_that_differs_only_in_indentation_is_no_repeat(api):
    inside, outside = api.remember("if x:\n  a()\n  b()"), api.remember("if x:\n  a()\nb()")
    assert inside["id"] != outside["id"]
