import pytest


def create(api, title, **fields):
    return api.post("/actions", title=title, expect=201, **fields)["action"]


def status_of(api, action):
    return api.get("/actions/get", actionId=action["id"])["action"]["status"]


def frontier(api, **fields):
    return [item["action"]["title"] for item in api.get("/frontier", **fields)["frontier"]]


def link(api, source, target, type="requires", **fields):
    ids = {"sourceActionId": source["id"], "targetActionId": target["id"]}
    return api.post("/actions/edges", type=type, **ids, **fields)


def test_a_new_action_has_the_shape_clients_read(api):
    action = create(api, "Add retries", project="shop", tags="http, client")

    assert action.pop("id").startswith("act_")
    assert action == {
        "title": "Add retries",
        "description": "",
        "status": "pending",
        "priority": 5,
        "createdAt": "2026-03-02T09:00:00.000Z",
        "updatedAt": "2026-03-02T09:00:00.000Z",
        "createdBy": "unknown",
        "tags": ["http", "client"],
        "sourceObservationIds": [],
        "sourceMemoryIds": [],
        "project": "shop",
    }


@pytest.mark.parametrize(("sent", "stored"), [("completed", "done"), ("discarded", "cancelled")])
def test_both_servers_status_names_work(api, sent, stored):
    action = create(api, "Add retries")

    assert api.patch(f"/actions/{action['id']}", status=sent)["action"]["status"] == stored
    assert api.get("/actions", status=sent)["total"] == 1
    assert frontier(api) == []


def test_an_action_waits_until_all_it_requires_is_done(api):
    schema, review = create(api, "Schema"), create(api, "Review")
    ship = api.tool("memory_action_create", title="Ship", requires=f"{schema['id']},{review['id']}")
    ship = ship["action"]
    assert ship["status"] == "blocked"

    assert api.tool("memory_action_update", actionId=schema["id"], status="done")["unblocked"] == []
    assert frontier(api) == ["Review"]
    reply = api.post("/actions/update", actionId=review["id"], status="done")
    assert reply["unblocked"] == [ship["id"]]
    assert [each["action"]["id"] for each in api.tool("memory_frontier")["frontier"]] == [
        ship["id"]
    ]

    api.post("/actions/update", actionId=review["id"], status="pending")
    assert status_of(api, ship) == "blocked"


def test_a_cancelled_requirement_blocks_until_it_is_unlinked(api):
    first, second = create(api, "First"), create(api, "Second")
    link(api, second, first)
    api.patch(f"/actions/{first['id']}", status="cancelled")
    assert api.get("/actions/get", actionId=second["id"])["blockers"][0]["status"] == "cancelled"

    ids = {"sourceActionId": second["id"], "targetActionId": first["id"], "type": "requires"}
    assert api.delete("/actions/edges", **ids)["action"]["status"] == "pending"
    api.delete("/actions/edges", **ids, expect=404)


def test_a_cycle_is_refused_and_a_repeated_link_adds_nothing(api):
    a, b, c = (create(api, title) for title in "abc")
    edge = link(api, b, a)["edge"]
    link(api, c, b)

    assert "cycle" in link(api, a, c, expect=409)["error"]
    link(api, a, a, expect=400)
    assert link(api, b, a)["edge"] == edge
    assert status_of(api, a) == "pending"


def test_the_frontier_scores_priority_age_links_and_activity(api):
    old = create(api, "old", priority=3)
    api.advance(hours=100)
    key = create(api, "key", priority=5, edges=[{"type": "unlocks", "targetActionId": old["id"]}])
    running = create(api, "running", priority=5, status="active")
    link(api, running, create(api, "clashing", priority=10), "conflicts_with")

    scores = [(each["action"]["title"], each["score"]) for each in api.get("/frontier")["frontier"]]
    assert scores == [("running", 65), ("key", 55), ("old", 50)]
    api.patch(f"/actions/{running['id']}", status="done")
    api.patch(f"/actions/{key['id']}", priority=11)
    assert api.get("/next")["suggestion"]["actionId"] == key["id"]


def test_notes_parts_and_history_are_kept(api):
    parent = create(api, "Upgrade", project="shop")
    part = create(api, "Bump the lock file", parentId=parent["id"])
    api.advance(minutes=5)
    api.patch(f"/actions/{parent['id']}", status="active", note="Half way", agentId="ada")

    found = api.get("/actions/get", actionId=parent["id"])
    assert found["children"] == api.get("/actions", parentId=parent["id"])["actions"] == [part]
    assert part["project"] == "shop"
    assert [(n["text"], n["author"]) for n in found["action"]["notes"]] == [("Half way", "ada")]
    change = {"status": {"from": "pending", "to": "active"}}
    assert found["history"] == [{"at": "2026-03-02T09:05:00.000Z", "by": "ada", "changes": change}]


def test_context_lists_only_this_projects_open_actions(api):
    wanted = create(api, "Add retries", project="shop", description="Only for GET")
    create(api, "Finished", project="shop", status="done")
    create(api, "Elsewhere", project="blog")

    context = api.post("/context", project="shop")["context"]
    line = f"- Add retries (pending, priority 5, 2026-03-02) [{wanted['id']}]\n  Only for GET"
    assert f"## Open actions\n{line}\n<" in context


def test_actions_are_private_only_when_agents_are_isolated(make_api, tmp_path):
    shared = make_api()
    create(shared, "Common", agentId="ada")
    assert frontier(shared, agentId="bob") == ["Common"]

    isolated = make_api(tmp_path, AGENTMEMORY_AGENT_SCOPE="isolated", AGENT_ID="server")
    action = create(isolated, "Private", agentId="ada")
    assert frontier(isolated, agentId="bob") == []
    isolated.patch(f"/actions/{action['id']}", status="done", agentId="bob", expect=404)


@pytest.mark.parametrize(
    ("fields", "status", "named"),
    [
        ({"title": " "}, 400, "title"),
        ({"priority": "high"}, 400, "priority"),
        ({"status": "later"}, 400, "status"),
        ({"edges": [{"type": "likes", "targetActionId": "x"}]}, 400, "edges.0.type"),
        ({"parentId": "act_missing"}, 404, "act_missing"),
        ({"requires": ["act_missing"]}, 404, "act_missing"),
    ],
)
def test_bad_input_is_named_and_stores_nothing(api, fields, status, named):
    assert named in api.post("/actions", expect=status, **{"title": "Task", **fields})["error"]
    assert api.get("/actions")["total"] == 0


def gated_action(api, **gate):
    times = {"createdAt": "2026-03-01T09:00:00Z", "updatedAt": "2026-03-01T09:00:00Z"}
    gates = [{"id": "gate_1", "title": "Security review", **times, **gate}]
    api.post("/import", exportData={"formatVersion": 1, "gates": gates})
    return create(api, "Ship", edges=[{"type": "gated_by", "targetActionId": "gate_1"}])


def test_an_action_waits_at_a_gate_until_it_passes(api):
    ship = gated_action(api)
    assert ship["status"] == "blocked"
    [blocker] = api.get("/actions/get", actionId=ship["id"])["blockers"]
    assert blocker["title"] == "Security review"

    assert api.post("/gates/resolve", gateId="gate_1", status="failed")["unblocked"] == []
    assert frontier(api) == []
    assert api.post("/gates/resolve", gateId="gate_1")["unblocked"] == [ship["id"]]
    assert frontier(api) == ["Ship"]


@pytest.mark.parametrize(("form", "status"), [("checkpoint", "blocked"), ("sentinel", "pending")])
def test_an_expired_approval_holds_and_an_expired_watch_does_not(api, form, status):
    assert gated_action(api, form=form, status="expired")["status"] == status
