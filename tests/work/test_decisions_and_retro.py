import pytest


@pytest.fixture
def decisions(feature):
    return feature("memory_decision")


def texts(points):
    return [point["text"] for point in points]


def test_a_decision_is_told_until_it_is_reversed(api, decisions):
    first = decisions(
        "record",
        title="Sign tokens with jose",
        rationale="It runs on the edge",
        alternatives=["paseto", {"option": "jsonwebtoken", "reason": "needs Node, not the edge"}],
        project="shop",
    )["decision"]
    assert (
        f"- Sign tokens with jose (2026-03-02) [{first['id']}]\n  Why: It runs on the edge\n"
        "  Turned down: paseto; jsonwebtoken (needs Node, not the edge)"
    ) in api.post("/context", project="shop")["context"]
    assert decisions("list", query="jsonwebtoken")["decisions"] == [first]
    assert decisions("list", query="jsonwebtoken", project="blog")["decisions"] == []

    reversal = {"title": "Use sessions", "rationale": "We must revoke", "supersedes": first["id"]}
    second = decisions("record", **reversal)["decision"]

    assert decisions("list", project="shop")["decisions"] == [second]
    assert decisions("list", includeSuperseded=True)["total"] == 2
    assert api.search("jose") == []
    assert second["id"] in decisions.refuses(409, "record", **reversal)
    assert "rationale" in decisions.refuses(400, "record", title="No reason")


def test_a_retro_sorts_a_day_into_well_badly_and_next(api, decisions):
    api.post("/actions", title="Last week", status="done", project="shop")
    api.advance(days=3)
    api.post("/actions", title="Add retries", status="done", project="shop")
    api.post("/actions", title="Rewrite it", status="cancelled", project="shop")
    api.post("/actions", title="Write docs", project="shop")
    api.post("/actions", title="Elsewhere", status="done", project="blog")
    case = api.post("/debug/start", symptom="Slow cart", project="shop")["investigation"]["id"]
    api.post("/debug/hypothesis", investigationId=case, text="No index")
    api.post("/debug/reject", investigationId=case, reason="It has one")
    decisions("record", title="Keep SQLite", rationale="One file", project="shop")
    failure = {"tool_name": "Bash", "tool_input": {"command": "git push"}}
    api.observe({**failure, "error": "fatal: no upstream branch"}, hook="post_tool_failure")

    day = decisions("retro", project="shop")

    assert (day["firstDay"], day["lastDay"], day["sessions"]) == ("2026-03-05", "2026-03-05", 1)
    assert texts(day["wentWell"]) == ["Done: Add retries"]
    assert texts(day["wentBadly"]) == [
        "Dropped: Rewrite it",
        "Dead end for Slow cart: No index (It has one)",
        "Left failing: git push: fatal: no upstream branch",
    ]
    assert texts(day["decisions"]) == ["Keep SQLite"]
    assert [loop["kind"] for loop in day["next"]] == ["investigation", "action", "failure"]
    assert len(decisions("retro", project="shop", period="week")["wentWell"]) == 2
    assert texts(decisions("retro", date="2026-03-02")["wentWell"]) == ["Done: Last week"]


def test_the_day_is_the_callers_own(api, decisions):
    api.post("/actions", title="At 09:00 UTC", status="done")

    assert decisions("retro", date="2026-03-02", utcOffset=-600)["wentWell"] == []
    assert len(decisions("retro", date="2026-03-01", utcOffset=-600)["wentWell"]) == 1
    assert "date" in decisions.refuses(400, "retro", date="03/02/2026")
    assert "date" in decisions.refuses(400, "retro", date="9999-12-31")
    assert "period" in decisions.refuses(400, "retro", period="year")


def test_open_loops_gather_promises_from_every_place(api, decisions):
    api.post("/actions", title="Write docs", project="shop")
    api.post("/actions", title="Finished", status="done", project="shop")
    pending = "- [ ] Rotate the keys\n- [x] Renew the domain\n- write docs"
    api.post("/slot", label="pending_items", content=pending, project="shop")
    api.remember("The cart is in cart.py\nFIXME: it rounds twice", project="shop")
    api.remember("The todo app is our demo", project="shop")
    api.remember("TODO: not ours", project="blog")

    loops = decisions("open_loops", project="shop")["loops"]

    assert [(loop["kind"], loop["text"]) for loop in loops] == [
        ("action", "Write docs"),
        ("slot", "Rotate the keys"),
        ("memory", "FIXME: it rounds twice"),
    ]
    assert decisions("open_loops", project="shop", limit=2)["truncated"]
