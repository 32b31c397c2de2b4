"""Signals, gates, routines, sketches, facets and teams."""

import pytest

from agentmemory.core.operations import OPERATIONS
from agentmemory.server.mcp.lists import list_tools
from tests.support.api import bearer
from tests.support.everything import files_holding, write_as_node_does, write_everywhere

RELEASE = [{"title": "Publish", "dependsOn": [1]}, {"title": "Tag"}]


def action(api, title="Deploy", **fields):
    return api.post("/actions", title=title, **fields)["action"]["id"]


def status(api, action_id):
    return api.get("/actions/get", actionId=action_id)["action"]["status"]


def send(api, sender, content, **fields):
    api.advance(seconds=1)
    return api.post("/signals/send", content=content, **{"from": sender}, **fields)["signal"]


def inbox(api, agent, **fields):
    return [each["content"] for each in api.get("/signals", agentId=agent, **fields)["signals"]]


def sentinel(api, kind, config, **fields):
    waiting = action(api)
    api.post("/sentinels", name="W", type=kind, config=config, linkedActionIds=[waiting], **fields)
    return waiting


def test_none_of_these_tools_is_in_a_smaller_list(api):
    ours = {
        tool
        for each in OPERATIONS.values()
        if ".compat.node." in each.handler.__module__
        for tool in each.tools
    } | {"memory_checkpoint"}
    assert len(ours) == 22
    for name in ("lean", "core", "standard"):
        assert ours.isdisjoint(tool["name"] for tool in list_tools(name))


@pytest.mark.parametrize("scope", ["shared", "isolated"])
def test_a_signal_reaches_its_two_parties_and_a_broadcast_everyone(make_api, scope):
    api = make_api(AGENT_ID="c", AGENTMEMORY_AGENT_SCOPE=scope)
    first = send(api, "a", "take it", to="b")
    send(api, "a", "freeze", expiresInMs=60_000)
    assert inbox(api, "c") == ["freeze"]
    assert inbox(api, "a") == ["freeze", "take it"]
    assert inbox(api, "b", unreadOnly=True) == ["take it"]
    assert inbox(api, "b", unreadOnly=True) == []
    assert send(api, "b", "done", to="a", replyTo=first["id"])["threadId"] == first["threadId"]
    api.post("/signals/send", content="x", replyTo=first["id"], expect=404, **{"from": "c"})
    assert inbox(api, "a", threadId=first["threadId"]) == ["done", "take it"]
    assert ("take it" in str(api.get("/export"))) == (scope == "shared")
    api.advance(minutes=2)
    assert inbox(api, "c") == []


def test_a_read_only_token_marks_no_signal_as_read(make_api):
    api = make_api(AGENTMEMORY_SECRET="made-up")
    send(api, "a", "take it", to="b")
    reader = bearer(api.post("/tokens", readOnly=True)["token"])
    assert inbox(api, "b", headers=reader) == inbox(api, "b", unreadOnly=True) == ["take it"]


def test_an_action_waits_until_all_its_gates_have_passed(api):
    waiting = action(api)
    made = api.tool("memory_checkpoint", operation="create", name="CI", linkedActionIds=waiting)
    ci = made["checkpoint"]["id"]
    watch = api.tool("memory_sentinel_create", name="OK", type="approval", linkedActionIds=waiting)
    assert api.get("/frontier")["frontier"] == []
    api.post("/sentinels/trigger", sentinelId=ci, expect=404)
    assert api.post("/checkpoints/resolve", checkpointId=ci, status="failed")["unblockedCount"] == 0
    triggered = api.tool("memory_sentinel_trigger", sentinelId=watch["sentinel"]["id"], result="ok")
    assert (triggered["sentinel"]["status"], status(api, waiting)) == ("triggered", "blocked")
    assert api.post("/checkpoints/resolve", checkpointId=ci, status="passed")["unblockedCount"] == 1
    api.post("/checkpoints/resolve", checkpointId=ci, status="failed", expect=409)
    assert status(api, waiting) == "pending"
    assert api.get("/checkpoints", status="pending")["checkpoints"] == []


def test_a_gate_holds_and_frees_across_isolated_agents(make_api):
    before = make_api()
    common, ci = action(before), before.post("/checkpoints", name="CI")["checkpoint"]["id"]
    a, b = (make_api(AGENT_ID=name, AGENTMEMORY_AGENT_SCOPE="isolated") for name in "ab")

    a.post("/checkpoints", name="Private approval", linkedActionIds=[common])
    refusal = b.post("/leases/acquire", actionId=common, agentId="b", expect=409)
    b.post("/diagnostics/heal")
    b.post("/actions/update", actionId=common, status="pending")
    assert status(b, common) == "blocked"
    assert "Private" not in str([refusal, b.get("/actions/get", actionId=common)])

    private = action(a, edges=[{"type": "gated_by", "targetActionId": ci}])
    assert b.post("/gates/resolve", gateId=ci)["unblocked"] == []
    assert status(a, private) == "pending"


def test_a_gate_on_a_missing_action_stores_nothing(api):
    real = action(api)
    api.post("/checkpoints", name="CI", linkedActionIds=[real, "act_none"], expect=404)
    assert (api.get("/checkpoints")["checkpoints"], status(api, real)) == ([], "pending")


def test_time_frees_a_sentinel_but_never_stands_in_for_an_approval(api):
    timed = sentinel(api, "timer", '{"durationMs": 60000}')
    lapsing = sentinel(api, "custom", {}, expiresInMs=90_000)
    unapproved = action(api)
    api.post("/checkpoints", name="OK", linkedActionIds=[unapproved], expiresInMs=1000)
    for seconds, expected in ((59, "bbb"), (1, "pbb"), (30, "ppb")):
        api.advance(seconds=seconds)
        api.run_jobs()
        assert "".join(status(api, each)[0] for each in (timed, lapsing, unapproved)) == expected
    assert {each["status"] for each in api.get("/sentinels")["sentinels"]} == {
        "triggered",
        "expired",
    }
    assert api.get("/checkpoints")["checkpoints"][0]["status"] == "expired"


def test_patterns_and_thresholds_pass_when_checked(api):
    api.run_command("make deploy")
    api.advance(seconds=1)
    pattern = sentinel(api, "pattern", {"pattern": r"MAKE\s+deploy"}, project="shop")
    count = sentinel(api, "threshold", {"metric": "memories", "operator": "gt", "value": 0})
    api.run_command("make deploy", session="s2", project="other")
    assert api.post("/sentinels/check")["triggered"] == []
    api.run_command("make deploy")
    api.remember("one")
    assert len(api.post("/sentinels/check")["triggered"]) == 2
    assert status(api, pattern) == status(api, count) == "pending"


@pytest.mark.parametrize(
    ("kind", "config", "named"),
    [
        ("timer", {}, "durationMs"),
        ("pattern", {"pattern": "("}, "regular expression"),
        ("pattern", {"pattern": "(a{200}){200}"}, "repeats"),
        ("threshold", {"metric": "cpu", "operator": "gt", "value": 1}, "metric"),
        ("custom", "{", "config"),
    ],
)
def test_a_condition_that_could_never_hold_is_refused(api, kind, config, named):
    assert named in api.post("/sentinels", name="W", type=kind, config=config, expect=400)["error"]


def test_a_run_makes_actions_in_order_and_follows_them(api):
    routine = api.post("/routines", name="Release", steps=RELEASE)["routine"]["id"]
    overrides = {"1": {"priority": 9}}
    run = api.post("/routines/run", routineId=routine, project="shop", overrides=overrides)["run"]
    publish, tag = run["actionIds"]
    (ready,) = (each["action"] for each in api.get("/frontier", project="shop")["frontier"])
    assert (ready["id"], ready["priority"]) == (tag, 9)
    for each in (tag, publish):
        assert api.get("/routines/status", runId=run["id"])["run"]["status"] == "running"
        api.post("/actions/update", actionId=each, status="done", result="v2 is out")
    done = api.get("/routines/status", runId=run["id"])
    assert (done["run"]["status"], done["progress"]["done"]) == ("completed", 2)
    flow = api.post("/flow/compress", runId=run["id"])
    assert (flow["compressed"], flow["summary"]["goal"]) == (2, "Release")
    assert flow["memoryId"] in [hit["id"] for hit in api.search("v2 is out")]

    again = api.tool("memory_routine_run", routineId=routine)["run"]
    api.post("/forget", ids=again["actionIds"][:1])
    assert api.get("/routines/status", runId=again["id"])["run"]["status"] == "failed"


@pytest.mark.parametrize(
    ("second", "named"),
    [
        ({"dependsOn": [0]}, "cycle"),
        ({"dependsOn": [7]}, "7"),
        ({"order": 0}, "same order"),
        ({"actionTemplate": {"priority": "high"}}, "priority"),
    ],
)
def test_a_routine_that_could_not_run_is_refused(api, second, named):
    steps = [RELEASE[0], RELEASE[1] | second]
    assert named in api.post("/routines", name="R", steps=steps, expect=400)["error"]


def test_a_sketch_is_kept_or_thrown_away_as_one(api):
    sketches = [api.tool("memory_sketch_create", title=name)["sketch"]["id"] for name in "abc"]
    kept, dropped, lapsed = (
        [api.post("/sketches/add", sketchId=each, title=t)["action"]["id"] for t in "xy"]
        for each in sketches
    )
    api.post("/sketches/add", sketchId=sketches[0], title="z", dependsOn=dropped, expect=400)
    assert api.tool("memory_sketch_promote", sketchId=sketches[0])["promotedIds"] == kept
    api.post("/sketches/discard", sketchId=sketches[0], expect=409)
    assert api.post("/sketches/discard", sketchId=sketches[1])["discardedCount"] == 2
    api.post("/actions/update", actionId=lapsed[0], status="active")
    assert api.post("/sketches/gc")["collected"] == 0
    api.advance(hours=2)
    assert api.post("/sketches/gc")["collected"] == 1
    left = {each["id"]: each.get("sketchId") for each in api.get("/actions")["actions"]}
    assert left == dict.fromkeys([*kept, lapsed[0]])


@pytest.mark.parametrize("edit", [{"description": "How"}, {"title": "z"}, {"assignedTo": "a"}])
def test_an_edited_action_outlives_its_sketch(api, edit):
    sketch = api.post("/sketches", title="Plan")["sketch"]["id"]
    edited = api.post("/sketches/add", sketchId=sketch, title="x")["action"]["id"]
    waiting = api.post("/sketches/add", sketchId=sketch, title="y")["action"]["id"]
    api.post("/checkpoints", name="CI", linkedActionIds=[waiting])
    api.post("/actions/update", actionId=edited, **edit)
    api.advance(hours=2)
    api.post("/diagnostics/heal")
    assert [each["id"] for each in api.get("/actions")["actions"]] == [edited]


def test_healing_frees_a_lapsed_lease_and_leaves_a_block_made_by_hand(api):
    leased, by_hand = action(api), action(api, status="blocked")
    api.post("/leases/acquire", actionId=leased, agentId="a")
    assert api.post("/diagnostics/heal")["fixed"] == 0
    api.advance(hours=1)
    assert api.tool("memory_heal", dryRun="true")["fixed"] == 1
    assert api.post("/diagnostics/heal", categories="actions,mesh")["notChecked"] == ["mesh"]
    assert status(api, leased) == "active"
    assert leased in api.post("/diagnostics/heal")["details"][0]
    assert (status(api, leased), status(api, by_hand)) == ("pending", "blocked")


def test_facets_match_all_or_any(api):
    both, one = action(api), action(api)
    for target, label in ((both, "team:web"), (both, "url:http://x"), (one, "team:web")):
        dimension, value = label.split(":", 1)
        tag = {"targetId": target, "targetType": "action", "dimension": dimension, "value": value}
        assert "skipped" not in api.tool("memory_facet_tag", **tag)
    assert api.post("/facets", **tag)["skipped"]
    api.post("/facets", **tag | {"targetType": "memory"}, expect=404)

    def found(**labels):
        return {each["targetId"] for each in api.tool("memory_facet_query", **labels)["results"]}

    assert found(matchAll="team:web,url:http://x") == {both}
    assert found(matchAny="team:web,team:db") == {both, one}
    assert found(matchAll="team:web", matchAny="team:db") == set()
    assert api.post("/facets/remove", targetId=both, dimension="team")["removed"] == 1
    api.post("/forget", ids=[one])
    assert api.get("/facets/stats")["totalFacets"] == 1


def test_the_team_sees_what_an_isolated_agent_shares_until_it_is_forgotten(make_api):
    make_api().get("/team/feed", expect=404)
    team = {"TEAM_ID": "t", "AGENTMEMORY_AGENT_SCOPE": "isolated"}
    first, second = (make_api(AGENT_ID=name, USER_ID=name, **team) for name in "ab")
    memory = first.remember("Retry on 429", concepts=["http"])["id"]
    second.post("/team/share", itemId=memory, itemType="memory", expect=404)
    for _ in range(2):
        first.tool("memory_team_share", itemId=memory, itemType="pattern")
    (item,) = second.tool("memory_team_feed")["items"]
    assert (item["sharedBy"], item["content"]["content"]) == ("a", "Retry on 429")
    profile = second.get("/team/profile")
    assert profile["topConcepts"] == [{"concept": "http", "frequency": 1}]
    assert profile["sharedPatterns"] == ["Retry on 429"]
    first.post("/forget", memoryId=memory)
    assert second.get("/team/feed")["total"] == 0


def test_a_shared_copy_goes_with_its_session_after_retention_took_the_original(make_api):
    api = make_api(TEAM_ID="t", USER_ID="u", AGENTMEMORY_OBSERVATION_RETENTION_DAYS=1)
    api.post("/team/share", itemId=api.run_command("make")["observationId"], itemType="observation")
    api.advance(days=3)
    api.run_jobs()
    assert (api.get("/export")["observations"], api.get("/team/feed")["total"]) == ({}, 1)
    api.post("/forget", sessionId="s1")
    assert api.get("/team/feed")["total"] == 0


@pytest.mark.sqlite_only
def test_forgetting_a_project_leaves_nothing_of_these_kinds(make_api):
    api = make_api(TEAM_ID="t", USER_ID="u")
    ids = write_everywhere(api, "zebraword", "s1", project="shop")
    write_as_node_does(api, "zebraword", ids, project="shop")
    api.post("/team/share", itemId=ids["observation"], itemType="observation")
    api.post("/forget", project="shop")
    api.run_jobs()
    assert "zebraword" not in str(api.get("/export"))
    assert not files_holding(api.home, "zebraword")


def test_mesh_and_vision_say_what_to_do_instead(api):
    for route in ("/mesh/peers", "/mesh/sync", "/mesh/receive"):
        assert "AGENTMEMORY_URL" in api.post(route, expect=503)["error"]
    assert "no images" in api.post("/vision-embed", imageRef="a.png", expect=503)["error"]
    assert api.post("/mcp/call", name="memory_mesh_sync", arguments={})["isError"]
