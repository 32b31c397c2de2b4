import pytest

SYMPTOM = "Checkout returns 500 on POST /orders with an empty cart"


@pytest.fixture
def debug(feature):
    return feature("memory_debug")


def start(debug, symptom=SYMPTOM, project="shop"):
    found = debug("start", symptom=symptom, project=project)["investigation"]
    return {"investigationId": found["id"]}


def rule_out(debug, case, text, reason):
    hypothesis = debug("hypothesis", **case, text=text)["hypothesis"]
    return debug("reject", **case, hypothesisId=hypothesis["id"], reason=reason)


def solve(debug):
    case = start(debug)
    rule_out(debug, case, "The database pool is exhausted", "Only 2 of 20 connections are in use")
    debug("hypothesis", **case, text="The total divides by the item count")
    debug("confirm", **case)
    return debug("end", **case, resolution="Refuse an empty cart with 400")


def test_from_symptom_to_bug_memory(api, debug):
    case = start(debug)
    assert "advice" not in rule_out(debug, case, "The database is down", "It answers pings")
    assert "Change your approach" in rule_out(debug, case, "A bad deploy", "Same sha")["advice"]
    debug("hypothesis", **case, text="The total divides by the item count")
    evidence = debug("evidence", **case, text="ZeroDivisionError in the log", result="supports")
    assert evidence["evidence"]["hypothesisId"] == "H3"

    context = api.post("/context", project="shop")["context"]
    assert f"## Open investigations\n- {SYMPTOM}" in context
    assert "Ruled out: The database is down (It answers pings)" in context

    assert debug("confirm", **case, hypothesisId="H3")["hypothesis"]["status"] == "confirmed"
    assert "advice" not in rule_out(debug, case, "Also the cache", "It is off")
    memory = debug("end", **case, resolution="Refuse an empty cart with 400")["memory"]

    assert (memory["type"], memory["project"]) == ("bug", "shop")
    assert memory["content"].splitlines()[:3] == [
        SYMPTOM,
        "Cause: The total divides by the item count",
        "Resolution: Refuse an empty cart with 400",
    ]
    assert api.search("refuse empty cart", project="shop")[0]["id"] == memory["id"]
    assert "Open investigations" not in api.post("/context", project="shop")["context"]
    assert debug("get", **case)["investigation"]["memoryId"] == memory["id"]
    assert debug("list", query="ZeroDivisionError", status="resolved")["total"] == 1


def test_a_similar_symptom_brings_back_what_was_ruled_out(debug):
    solve(debug)
    start(debug, "The search page returns results slowly")

    started = debug("start", symptom="POST /orders gives a 500 again", project="shop")
    (earlier,) = started["related"]
    assert earlier["cause"] == "The total divides by the item count"
    assert earlier["ruledOut"] == [
        {"text": "The database pool is exhausted", "reason": "Only 2 of 20 connections are in use"}
    ]
    case = {"investigationId": started["investigation"]["id"]}
    (before,) = debug("hypothesis", **case, text="Exhausted database pool")["ruledOutBefore"]
    assert before["investigationId"] == earlier["id"]
    assert debug("hypothesis", **case, text="The database lacks an index")["ruledOutBefore"] == []

    assert debug("start", symptom="The logo is blurry", project="shop")["related"] == []
    assert debug("start", symptom=SYMPTOM, project="blog")["related"] == []


def test_an_abandoned_investigation_saves_no_memory(api, debug):
    ended = debug("end", **start(debug), resolution="Cannot reproduce", abandoned=True)

    assert ended["investigation"]["status"] == "abandoned"
    assert api.get("/memories")["total"] == 0


def test_bad_steps_are_refused(debug):
    assert "symptom" in debug.refuses(400, "start", symptom=" ")
    assert "dbg_0" in debug.refuses(404, "hypothesis", investigationId="dbg_0", text="x")
    case = start(debug)
    assert "Add a hypothesis" in debug.refuses(400, "confirm", **case)
    debug("hypothesis", **case, text="one")
    debug("hypothesis", **case, text="two")
    assert "H1, H2" in debug.refuses(400, "reject", **case, reason="no")
    assert "H1, H2" in debug.refuses(404, "reject", **case, hypothesisId="H9", reason="no")
    assert "reason" in debug.refuses(400, "reject", **case, hypothesisId="H1")
    assert "supports" in debug.refuses(400, "evidence", **case, text="x", result="maybe")
    debug("end", **case, resolution="Fixed")
    assert "resolved already" in debug.refuses(409, "end", **case, resolution="Again")


@pytest.mark.parametrize("named", ["memory", "investigation"])
def test_forgetting_either_record_takes_both(api, debug, named):
    api.post("/forget", memoryId=solve(debug)[named]["id"])

    assert api.search("empty cart") == []
    assert debug("list")["total"] == 0
