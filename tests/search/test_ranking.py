from datetime import timedelta

import pytest

from agentmemory.common.clock import to_iso
from agentmemory.search import live_index
from agentmemory.search.rank.question import read_question
from agentmemory.search.text.analyzer import Analyzer
from tests.support.search import found, say


def days_ago(api, days):
    return to_iso(api.now() - timedelta(days=days))


def test_an_answer_is_found_through_its_question_but_bystanders_are_not(api):
    say(api, "Which queue should carry the invoices?")
    api.observe({"message": "RabbitMQ, since we already run it."}, hook="assistant_message")
    api.run_command("ls", "README.md")
    say(api, "Thanks. Now tidy the changelog.")
    assert sorted(found(api, "queue for invoices")) == [
        "RabbitMQ, since we already run it.",
        "Which queue should carry the invoices?",
    ]


def test_a_talkative_session_does_not_bury_a_saved_memory(api):
    api.remember("Staging deploys need the VPN", project="shop")
    for number in range(150):
        say(api, f"I think our staging deploys fail, try {number}. Do we need the VPN?")
    assert found(api, "staging deploys VPN", limit=1) == ["Staging deploys need the VPN"]


def test_a_saved_memory_outranks_a_tool_call_that_says_the_same(api):
    memory = api.remember("migrations need the postgres superuser", project="shop")
    api.run_command("migrations", "need the postgres superuser")
    hits = api.search("postgres superuser")
    assert [hit["id"] == memory["id"] for hit in hits] == [True, False]


def test_repeats_fold_into_the_latest_and_leave_room_for_others(api):
    api.run_command("git stash", "saved the working tree " + "and more besides " * 9)
    for _ in range(130):
        api.advance(minutes=1)
        latest = api.run_command("git status", "working tree clean")
    first, second = api.post("/search", query="working tree", format="compact")["results"]
    assert first["obsId"] == latest["observationId"]
    assert first["repeats"] >= 99
    assert "stash" in second["title"]


def test_near_copies_fold_but_near_memories_do_not(api):
    report = " ".join(f"module{number} compiled" for number in range(60))
    for seconds in (3, 4):
        api.run_command("make", f"{report} in {seconds}s")
        api.remember(f"{report} on port 808{seconds}", project="other")
    assert len(api.search("module7", project="shop")) == 1
    assert len(api.search("module7", project="other")) == 2


def test_a_named_day_lifts_its_records_and_alone_lists_them(api):
    for days, text in ((40, "fixed the login form"), (1, "fixed the cart"), (0, "fixed the tax")):
        say(api, text, session=f"s{days}", timestamp=days_ago(api, days))
    assert found(api, "what was fixed in January")[0] == "fixed the login form"
    assert found(api, "what was fixed yesterday")[0] == "fixed the cart"
    assert found(api, "what did we work on yesterday?") == ["fixed the cart"]
    assert found(api, "tulips yesterday") == []


@pytest.mark.parametrize("warm", [True, False], ids=["in memory", "while warming"])
def test_filters_apply_before_the_limit(api, monkeypatch, warm):
    if not warm:
        monkeypatch.setattr(live_index, "_MOST_LOADED_BY_A_SEARCH", 0)
    for number in range(12):
        say(api, f"cache cache {number}", timestamp=days_ago(api, 5))
    padding = "cache " + "and other things " * 5
    wanted = [
        ({"project": "blog"}, say(api, padding + "a", project="blog", session="b")),
        ({"sessionId": "s2"}, say(api, padding + "b", session="s2")),
        ({"agentId": "reviewer"}, say(api, padding + "c", session="c", agentId="reviewer")),
        ({"type": "command_run"}, api.run_command("make", padding)),
        ({"before": days_ago(api, 6)}, say(api, padding + "d", timestamp=days_ago(api, 9))),
    ]
    wanted.append(({"cwd": "/code/blog"}, wanted[0][1]))
    memory = api.remember(padding, project="shop", type="bug", files=["src/cache.py"])
    api.advance(days=2)
    wanted.append(({"after": days_ago(api, 1)}, say(api, padding + "e")))
    for filters, reply in wanted:
        hits = api.search("cache", limit=1, **filters)
        assert [hit["id"] for hit in hits] == [reply["observationId"]], filters
    for filters in ({"type": "memory"}, {"type": "bug"}, {"files": ["src/cache.py"]}):
        assert [hit["id"] for hit in api.search("cache", limit=1, **filters)] == [memory["id"]]
    assert api.get("/health")["search"]["warm"] is warm


def test_forgotten_evolved_and_expired_records_leave_at_once(api):
    top, other = api.remember("JWT JWT keys"), api.remember("JWT expiry is set to an hour")
    api.remember("JWT JWT JWT", ttlDays=1)
    api.advance(days=2)
    assert api.search("JWT", limit=1)[0]["id"] == top["id"]
    api.post("/forget", memoryId=top["id"])
    assert api.search("JWT", limit=1)[0]["id"] == other["id"]
    api.post("/evolve", memoryId=other["id"], newContent="JWT expiry is a day")
    assert found(api, "JWT") == ["JWT expiry is a day"]


def test_as_of_searches_what_was_known_then(api):
    memory = api.remember("the port is 8080")
    api.advance(days=2)
    api.post("/evolve", memoryId=memory["id"], newContent="the port is 9090")
    assert found(api, "port") == ["the port is 9090"]
    assert found(api, "port", asOf=days_ago(api, 1)) == ["the port is 8080"]
    assert found(api, "port", asOf=days_ago(api, 3)) == []


def test_as_of_shows_the_fact_that_held_then(api):
    for value, days in (("eu-west", 30), ("us-east", 10)):
        api.post(
            "/facts", subject="db", predicate="region", object=value, validFrom=days_ago(api, days)
        )
    assert found(api, "region") == ["db region us-east"]
    assert found(api, "region", asOf=days_ago(api, 20)) == ["db region eu-west"]


def test_explain_gives_shares_that_add_up(api):
    api.remember("the kubernetes rollout is blocked")
    (hit,) = api.post("/search", query="kuberntes rollout today", explain=True)["results"]
    signals = hit["explain"]["signals"]
    assert signals.keys() == {"keywords", "date", "saved"}
    assert sum(signals.values()) == pytest.approx(1, abs=0.01)
    assert sorted(hit["explain"]["terms"]) == ["kubernet", "rollout"]


def test_rrf_gives_a_session_three_places_and_then_fills_up(make_api):
    api = make_api(AGENTMEMORY_FUSION="rrf")
    for number in range(5):
        say(api, f"cache cache {number}", session="busy")
    say(api, "the cache among many other words", session="quiet")
    sessions = [hit["sessionId"] for hit in api.search("cache")]
    assert sessions == ["busy"] * 3 + ["quiet"] + ["busy"] * 2


def test_the_session_that_did_the_work_leads_one_that_came_across_it(api):
    say(api, "Uploads time out, so add a retry with backoff to them", session="worked")
    reply = {"message": "Each of the uploads now has a retry, and the backoff doubles."}
    api.observe(reply, hook="assistant_message", session="worked")
    api.run_command("git log", "a1b2c3d backoff and retry for uploads", session="passed")
    hits = api.post("/search", query="uploads retry backoff", explain=True)["results"]
    assert hits[0]["sessionId"] == "worked"
    shares = {hit["sessionId"]: hit["explain"]["signals"]["session"] for hit in hits}
    assert shares["worked"] > shares["passed"]
    for hit in hits:
        assert sum(hit["explain"]["signals"].values()) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("query", "is_list"),
    [
        ("how many workers crashed", True),
        ("Which tests were flaky?", True),
        ("what has Ana deployed", True),
        ("what is the status", False),
        ("which class was it", False),
        ("listen port", False),
    ],
)
def test_a_question_that_asks_for_a_list_is_told_apart(api, query, is_list):
    assert read_question(query, Analyzer(), api.now()).asks_for_list is is_list


def test_hits_carry_stale_marks_links_and_lessons(api):
    api.remember("Checkout charges through [[Ledger]]", project="shop", files=["src/pay.py"])
    api.remember("[[Ledger]] rounds to whole cents", project="shop")
    api.post("/lessons", content="Test checkout in the sandbox", project="shop")
    api.advance(hours=1)
    api.observe({"tool_name": "Edit", "tool_input": {"file_path": "/code/shop/src/pay.py"}})
    reply = api.post("/smart-search", query="checkout charges", explain=True)
    assert reply["results"][0]["stale"]["files"] == ["src/pay.py"]
    (link,) = (hit for hit in reply["results"] if "link" in hit["explain"]["signals"])
    assert "whole cents" in link["passage"]
    assert [each["content"] for each in reply["lessons"]] == ["Test checkout in the sandbox"]
