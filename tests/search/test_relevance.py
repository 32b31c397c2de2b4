"""What is relevant enough to show, and when a search says nothing."""

import pytest

from agentmemory.search.rank.question import read_question
from agentmemory.search.service import find
from agentmemory.search.text.analyzer import Analyzer
from tests.support.search import found, say


def test_the_strict_floor_needs_more_than_one_shared_word(api):
    api.remember("Staging deploys need the VPN")
    call = api.workspace.system_call("test")
    assert find(call, "rename the staging banner colour", loose=True)
    assert find(call, "staging banner")
    assert not find(call, "staging banner", strict=True)
    assert not find(call, "rename the staging banner colour", strict=True)
    assert find(call, "deploy to staging", strict=True)


def test_one_shared_word_of_several_finds_neither_a_record_nor_a_lesson(api):
    api.remember("Staging deploys need the VPN")
    api.post("/lessons", content="Warm the staging cache first")
    reply = api.post("/smart-search", query="rename the staging banner colour")
    assert (reply["results"], reply["lessons"]) == ([], [])
    assert api.post("/smart-search", query="staging cache")["lessons"]


def test_the_kind_of_a_thing_finds_its_name(api):
    for note in ("we chose jose for JWT", "the library opens at nine", "k8s runs the workers"):
        api.remember(note)
    assert found(api, "auth token library")[0] == "we chose jose for JWT"
    assert found(api, "kubernetes") == ["k8s runs the workers"]


def test_a_note_is_found_as_well_after_much_work_has_been_captured(api):
    note = api.remember("Invoices are rendered to PDF by a worker", project="shop")["content"]
    query = "which tool turns customer invoices into printable PDF"
    assert found(api, query) == [note]
    for number in range(300):
        api.run_command(f"make part{number}", "ok " * 1300)
    assert found(api, query) == [note]


def test_a_note_that_shares_one_word_follows_the_work_that_was_asked_about(api):
    api.remember("Uploads go to the bucket", project="shop")
    api.run_command("git log", "retry failed uploads", session="s2")
    for number in range(8):
        api.run_command(f"pytest part{number}", "retry failed")
    hits = api.post("/search", query="retry failed uploads when the proxy drops", explain=True)
    note, *_ = (hit for hit in hits["results"] if hit["observation"]["id"].startswith("mem"))
    assert hits["results"][0]["sessionId"] == "s2"
    assert note["explain"]["signals"]["saved"] == pytest.approx(0.2, abs=0.01)


def test_words_that_only_look_alike_do_not_put_captured_work_on_a_topic(api):
    say(api, "Refer to the program's manual for the flags")
    assert found(api, "what did we decide about a referral programme") == []
    say(api, "The authentication configuration has a loader")
    assert found(api, "authent configs loadr") == ["The authentication configuration has a loader"]


def test_a_question_about_a_name_needs_more_from_a_record_that_lacks_it(api):
    api.remember("The build cache is cleared every night")
    assert found(api, "what about the Redis cache") == []
    api.remember("Redis holds the carts")
    assert "Redis holds the carts" in found(api, "what about the Redis cache")


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("Why did we move from SQLite to Redis?", {"sqlite", "redi"}),
        ("Cache is cold. Where do I warm it?", set()),
        ("what broke in March", set()),
        ("Add A Retry To Failed Uploads", set()),
        ("Warum ist die Verbindung nicht mehr mit der Datenbank möglich?", set()),
    ],
)
def test_only_a_capital_within_an_english_sentence_marks_a_name(api, query, names):
    assert read_question(query, Analyzer(), api.now()).names() == names


def test_a_tool_call_must_be_closer_in_meaning_than_a_prompt(hybrid):
    query, text = "how are bills generated", "Invoices are rendered to PDF in a worker"
    hybrid.run_command("cat notes.txt", text)
    hybrid.run_jobs()
    assert found(hybrid, query) == []
    say(hybrid, f"cat notes.txt {text}")
    hybrid.run_jobs()
    assert found(hybrid, query)


def test_a_record_nearly_as_close_in_meaning_follows_a_hit_with_no_word_in_common(hybrid):
    notes = [
        "Invoices are rendered to PDF in a worker",
        "Customers get a statement of costs each month",
    ]
    for note in (*notes, "Tulips bloom in May"):
        hybrid.remember(note)
    hybrid.run_jobs()
    assert found(hybrid, "how are bills generated") == notes
