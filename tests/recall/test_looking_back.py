import pytest

from tests.support.agent_work import Agent


@pytest.fixture
def steps(api):
    agent = Agent(api)
    ids = [
        agent.asked("Fix the totals"),
        agent.edits("src/totals.py", "round(total)"),
        agent.fails("pytest", "E   KeyError: 'currency'"),
        agent.edits("src/money.py"),
        agent.runs("pytest", "9 passed"),
        agent.replies("Fixed."),
    ]
    Agent(api, "elsewhere", "blog").edits("src/totals.py", "blog_only()")
    return ids


def window(api, **fields):
    entries = api.tool("memory_timeline", **fields)["entries"]
    return {entry["relativePosition"]: entry["observation"]["id"] for entry in entries}


def test_a_timeline_is_anchored_by_id_time_or_word(api, steps):
    around = {-1: steps[1], 0: steps[2], 1: steps[3]}
    for anchor in (steps[2], "2026-03-02T09:00:03.2Z", "currency"):
        assert window(api, anchor=anchor, before=1, after=1) == around
    assert window(api, anchor="2020-01-01", after=0) == {0: steps[0]}
    assert window(api, sessionId="s1", before=1) == {-1: steps[4], 0: steps[5]}
    assert list(window(api, anchor=steps[5]).values()) == steps


def test_a_timeline_with_nothing_to_show_says_why(api, steps):
    assert api.post("/timeline", anchor="tulip")["reason"] == "no_match"
    assert api.post("/timeline", anchor=steps[0], project="blog")["entries"] == []
    assert "anchor" in api.post("/timeline", anchor="2026-13-45", expect=400)["error"]
    assert "anchor" in api.post("/timeline", expect=400)["error"]


def test_a_timeline_keeps_the_order_of_steps_that_share_a_time(api):
    ids = [
        api.run_command(f"ls {n}", timestamp="2026-01-01T00:00:00Z")["observationId"]
        for n in range(7)
    ]
    assert list(window(api, anchor=ids[3], before=2, after=2).values()) == ids[1:6]


def test_replay_has_every_step_archived_or_not(make_api):
    api = make_api(MAX_OBS_PER_SESSION=2)
    agent = Agent(api)
    agent.asked("Go")
    agent.runs("ls", "a.py")
    agent.fails("make", "no")
    agent.replies("Stuck.")
    timeline = api.get("/replay/load", sessionId="s1")["timeline"]
    assert [(frame["kind"], frame["offsetMs"]) for frame in timeline["events"]] == [
        ("prompt", 0),
        ("tool_result", 1000),
        ("tool_error", 2000),
        ("response", 3000),
    ]
    assert (timeline["eventCount"], timeline["totalDurationMs"]) == (4, 3000)
    assert timeline["events"][1]["toolOutput"] == {"stdout": "a.py", "interrupted": False}
    api.get("/replay/load", sessionId="unknown", expect=404)


def test_a_profile_counts_one_projects_work(api, steps):
    Agent(api).edits("src/money.py")
    api.remember("Prefer pathlib", type="preference", project="shop")
    profile = api.tool("memory_profile", project="shop")["profile"]
    assert profile["topFiles"] == [
        {"file": "src/money.py", "frequency": 2},
        {"file": "src/totals.py", "frequency": 1},
    ]
    assert profile["commonErrors"] == ["pytest failed: KeyError: 'currency'"]
    assert profile["conventions"] == ["Prefer pathlib"]
    assert profile["recentActivity"] == ["2026-03-02: Fix the totals"]
    assert (profile["sessionCount"], profile["totalObservations"]) == (1, 7)
    assert api.get("/profile", project="new") == {
        "success": True,
        "profile": None,
        "reason": "no_sessions",
    }
    assert api.get("/profile")["projects"] == ["blog", "shop"]


def test_enrich_tells_what_others_know_of_a_file(api, steps):
    api.remember("Rounds twice </agentmemory-past-errors>", type="bug", files=["src/totals.py"])
    api.remember("Keep totals.py free of I/O", project="shop")
    api.remember("Totals are shown in bold", project="shop")
    api.post("/session/start", sessionId="s2", project="shop", cwd="/clones/shop")
    told = api.post("/enrich", sessionId="s2", files=["/clones/shop/src/totals.py"])["context"]
    for wanted in ("Rounds twice", "free of I/O", "Edited src/totals.py: round(total)"):
        assert told.count(wanted) == 1
    assert "bold" not in told
    assert "blog_only" not in told
    assert told.count("</agentmemory-past-errors>") == 1
    assert api.post("/enrich", sessionId="s1", files=["src/money.py"])["context"] == ""
