import random

import pytest

from tests.support.everything import files_holding, guesses_for, routes_showing, write_everywhere
from tests.support.on_disk import is_postgres


def test_a_forgotten_observation_leaves_every_route_and_every_byte(api):
    doomed = api.observe({"prompt": "Look into wombat9"}, "prompt_submit")["observationId"]
    api.run_command("make test", "all good")
    api.post("/session/end", sessionId="s1")
    api.run_jobs()
    guesses = guesses_for({"it": doomed}, "s1", project="shop", query="look make", anchor="make")
    assert routes_showing(api, "wombat9", guesses) >= {"search", "timeline", "context"}

    reply = api.post("/forget", sessionId="s1", observationIds=[doomed, "obs_missing"])
    assert (reply["deleted"], reply["notFound"], reply["bytesCleared"]) == (
        1,
        ["obs_missing"],
        not is_postgres(api),
    )
    assert routes_showing(api, "wombat9", guesses) == set()
    assert files_holding(api.home, "wombat") == []
    api.run_jobs()
    assert api.get("/sessions")["sessions"][0]["observationCount"] == 1
    assert api.search("make test")


def test_forgetting_a_project_takes_all_of_it_and_nothing_else(api):
    ids = write_everywhere(api, "wombat9", "s-a", project="a")
    write_everywhere(api, "quokka7", "s-b", project="b")
    api.post("/consolidate")
    api.run_jobs()
    everywhere = api.remember("global note")

    preview = api.post("/forget", project="a", dryRun=True)
    assert (preview["deleted"], preview["matched"]["observation"]) == (0, 3)
    assert api.search("wombat9")
    assert api.post("/forget", project="a")["matched"] == preview["matched"]
    api.run_jobs()
    assert routes_showing(api, "wombat9", guesses_for(ids, "s-a")) == set()
    assert files_holding(api.home, "wombat") == []
    assert api.search("quokka7")
    api.get(f"/memories/{everywhere['id']}")


def test_a_memory_goes_with_its_earlier_wordings_and_leaves_no_ghost(api):
    other = api.remember("JWT keys rotate weekly")
    draft = api.remember("JWT JWT wombat9 draft")
    top = api.post("/evolve", memoryId=draft["id"], newContent="JWT JWT wombat9")["memory"]
    assert api.search("JWT", limit=1)[0]["id"] == top["id"]
    assert api.tool("memory_forget", memoryId=top["id"])["deleted"] == 1
    assert [hit["id"] for hit in api.search("JWT", limit=1)] == [other["id"]]
    assert files_holding(api.home, "wombat") == []
    assert api.get("/audit", operation="forget")["entries"][0]["targetIds"][0] == top["id"]


def test_a_session_goes_whole_but_memories_saved_in_it_stay(api):
    api.run_command("echo wombat9")
    api.post("/summarize", sessionId="s1")
    api.remember("kept", sessionId="s1")
    assert api.post("/forget", sessionId="s1", observationIds=[])["deleted"] == 3
    assert api.get("/sessions")["sessions"] == []
    assert api.get("/memories")["total"] == 1
    assert files_holding(api.home, "wombat") == []


def test_a_date_range_keeps_the_rest_of_a_session(api):
    api.observe({"prompt": "early wombat9"}, "prompt_submit")
    api.remember("early memory")
    api.advance(days=2)
    api.run_command("echo late")
    assert api.post("/forget", before="2026-03-03")["matched"] == {"observation": 1, "memory": 1}
    assert api.get("/sessions")["sessions"][0]["observationCount"] == 1
    assert files_holding(api.home, "wombat") == []


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"project": "shop", "dryrun": True},
        {"project": "shop", "memoryId": ""},
        {"project": "shop", "memoryId": None},
        {"project": "shop", "ids": []},
        {"project": "", "before": "2030-01-01"},
        {"project": "shop", "before": "soon"},
    ],
)
def test_a_slip_never_widens_a_forget(api, fields):
    api.remember("kept", project="shop")
    api.post("/forget", expect=400, **fields)
    assert api.post("/mcp/call", name="memory_forget", arguments=fields)["isError"]
    assert api.get("/memories")["total"] == 1


@pytest.mark.sqlite_only
def test_no_copy_survives_in_pages_that_were_rearranged(api):
    rng = random.Random(7)
    notes = [f"mark{number:04}x " + "pad " * rng.randrange(100) for number in range(150)]
    ids = [api.remember(note)["id"] for note in notes]
    for note in rng.sample(notes, 75):
        api.remember(note, concepts=["growing" * 20])
    doomed = rng.sample(range(150), 75)
    api.post("/forget", ids=[ids[number] for number in doomed])
    left = {number for number in range(150) if files_holding(api.home, f"mark{number:04}x")}
    assert left == set(range(150)) - set(doomed)


def test_a_memory_with_a_time_to_live_expires(api):
    api.remember("wombat9 for a day", ttlDays=1)
    api.advance(hours=23)
    api.run_jobs()
    assert api.get("/memories")["total"] == 1
    api.advance(hours=2)
    api.run_jobs()
    assert files_holding(api.home, "wombat") == []


def test_retention_is_off_by_default_and_keeps_summaries(make_api):
    api = make_api()
    api.observe({"prompt": "Round the total"}, "prompt_submit")
    api.observe({"tool_name": "Edit", "tool_input": {"file_path": "cart.py"}})
    api.post("/session/end", sessionId="s1")
    api.advance(days=400)
    api.run_jobs()
    assert len(api.get("/observations", sessionId="s1")["observations"]) == 2

    api = make_api(AGENTMEMORY_OBSERVATION_RETENTION_DAYS=30, AGENTMEMORY_AUDIT_RETENTION_DAYS=30)
    api.advance(days=401)
    api.run_jobs()
    assert api.get("/observations", sessionId="s1")["observations"] == []
    assert "Round the total" in api.post("/context", project="shop")["context"]
    assert api.get("/audit", operation="observe")["entries"] == []
    api.run_command("make resumed")
    assert "cart.py" in api.post("/summarize", sessionId="s1")["summary"]["narrative"]


def test_a_date_range_leaves_what_was_written_outside_it(api):
    first = api.remember("port is 8080")
    api.advance(days=5)
    api.post("/evolve", memoryId=first["id"], newContent="port is wombat9")

    assert "memory" not in api.post("/forget", after="2026-03-06", dryRun=True)["derived"]
    api.post("/forget", after="2026-03-06")
    assert [hit["narrative"] for hit in api.search("port")] == ["port is 8080"]
    assert files_holding(api.home, "wombat") == []


@pytest.mark.parametrize(
    ("dates", "left", "gone"),
    [
        ({"before": "2026-03-03"}, "second\nthird", ["first"]),
        ({"after": "2026-03-05", "before": "2026-03-08"}, "first\nthird", ["second", "described"]),
        ({"after": "2026-03-05"}, "first", ["second", "third", "described"]),
        ({"after": "2026-03-01"}, None, ["first", "second", "third"]),
    ],
)
def test_a_date_range_takes_from_a_slot_what_was_written_inside_it(api, dates, left, gone):
    api.post("/slot", label="notes", content="first7")
    api.advance(days=5)
    api.post("/slot", label="notes", content="first7\nsecond7", description="described7")
    api.advance(days=5)
    api.post("/slot/append", label="notes", text="third7")

    assert api.post("/forget", **dates)["trimmed" if left else "matched"] == {"slot": 1}
    reply = api.get("/slot", label="notes", expect=200 if left else 404)
    assert not left or reply["slot"]["content"].replace("7", "") == left
    assert [word for word in gone if files_holding(api.home, f"{word}7")] == []


def current(api):
    return sorted(each["content"] for each in api.get("/memories", latest=True)["memories"])


@pytest.mark.parametrize("route", ["forget", "governance"])
def test_a_memory_goes_with_those_it_was_saved_in_place_of(api, route):
    first = api.remember("The host is wombat9")
    second = api.remember("The host is quokka7", supersedes=[first["id"]])
    third = api.remember("The host is numbat5", supersedes=[second["id"]])
    if route == "forget":
        reply = api.post("/forget", memoryId=third["id"])
        assert (reply["deleted"], reply["derived"]["memory"]) == (1, 2)
    else:
        assert api.delete("/governance/memories", memoryIds=[third["id"]])["deleted"] == 1
    assert files_holding(api.home, "wombat") == files_holding(api.home, "quokka") == []


def test_what_a_memory_replaced_comes_back_when_it_goes_by_project_or_by_time(api):
    old = api.remember("Use npm")
    api.remember("Use pnpm", supersedes=[old["id"]], project="shop")
    api.post("/forget", project="shop")
    assert current(api) == ["Use npm"]
    api.remember("Use yarn today", supersedes=[old["id"]], ttlDays=1)
    api.advance(days=2)
    api.run_jobs()
    assert current(api) == ["Use npm"]


def test_forgetting_the_winner_of_a_conflict_brings_back_the_loser(api):
    loser, winner = api.remember("The port is 8080"), api.remember("The port is 9090")
    api.post("/relations", sourceId=loser["id"], targetId=winner["id"], type="contradicts")
    api.post("/conflicts/resolve", ids=[loser["id"], winner["id"]], keep=winner["id"])
    api.post("/forget", memoryId=winner["id"])
    assert current(api) == ["The port is 8080"]
    assert winner["id"] not in str(api.get(f"/memories/{loser['id']}"))


def test_forgetting_the_middle_of_a_chain_joins_its_ends(api):
    first = api.remember("Deploy on wombat9")
    api.advance(days=2)
    middle = api.remember("Deploy on Tuesday", supersedes=[first["id"]])
    api.advance(days=2)
    last = api.remember("Deploy on Friday", supersedes=[middle["id"]])
    api.post("/forget", after="2026-03-03", before="2026-03-05")
    ends = [api.get("/record", id=each["id"])["record"] for each in (first, last)]
    assert (ends[0]["supersededBy"], ends[1]["supersedes"]) == (last["id"], [first["id"]])
    assert middle["id"] not in str(ends)
    api.post("/forget", memoryId=last["id"])
    assert files_holding(api.home, "wombat") == []


def test_forgetting_a_reversal_leaves_the_decision_before_it_standing(api):
    ids = []
    for title in ("Use Redis", "Use Valkey", "Use Postgres"):
        reply = api.post("/decisions", title=title, rationale="x", supersedes=(ids or [None])[-1])
        ids.append(reply["decision"]["id"])

    def links():
        decisions = api.get("/decisions", includeSuperseded=True)["decisions"]
        return [(each.get("supersedes"), each.get("supersededBy")) for each in decisions]

    api.post("/forget", ids=[ids[1]])
    assert links() == [(ids[0], None), (None, ids[2])]
    api.post("/forget", ids=[ids[2]])
    assert links() == [(None, None)]
    assert "Use Redis" in api.post("/context", project="shop")["context"]


def test_a_sessions_title_and_commits_go_with_what_they_quote(api):
    api.post("/session/start", sessionId="s1", project="shop", title="Find wombat9")
    prompt = api.observe({"prompt": "Find wombat9 in the cart"}, "prompt_submit")["observationId"]
    api.run_command("make")
    api.post("/session/commit", sessionId="s1", sha="abcdef012", message="Add quokka7")
    api.post("/summarize", sessionId="s1")
    api.post("/forget", observationIds=[prompt])
    assert files_holding(api.home, "wombat") == []
    api.post("/forget", sessionId="s1")
    assert files_holding(api.home, "quokka") == []


def test_an_import_does_not_revive_a_forgotten_session_that_kept_running(api):
    api.observe({"prompt": "wombat9"}, "prompt_submit")
    api.advance(minutes=1)
    api.post("/forget", sessionId="s1")
    api.advance(minutes=1)
    api.run_command("make")
    event = {"hookType": "prompt_submit", "sessionId": "s1", "data": {"prompt": "wombat9"}}
    events = [{**event, "timestamp": "2026-03-02T09:00:00Z", "eventId": "line1"}]
    assert api.post("/replay/import-events", events=events)["forgotten"] == 1
