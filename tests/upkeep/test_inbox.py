import pytest

from agentmemory.upkeep.inbox.filing import propose


def note(api, text, **fields):
    return api.post("/inbox", text=text, **fields)["note"]["id"]


@pytest.mark.parametrize(
    ("text", "to"),
    [
        ("TODO: rotate the staging certificate", "action"),
        ("Need to ask about the invoice format", "action"),
        ("할 일: 인증서 교체", "action"),
        ("We decided to drop the XML feed because nobody reads it.", "decision"),
        ("Redis를 쓰기로 했다.", "decision"),
        ("我们决定使用Redis。", "decision"),
        ("Redisを使うことにした。", "decision"),
        ("We haven't decided on a queue.", "memory"),
        ("Have we decided to drop the feed?", "memory"),
        ("Lesson: a retry without a limit hides an outage", "lesson"),
        ("Deployed v0.3 to production", "event"),
        ("Merged branches are deleted after a week", "memory"),
        ("TODO comments carry a ticket number", "memory"),
        ("Staging runs on port 8080", "memory"),
        ("***", "memory"),
    ],
)
def test_where_a_note_belongs(text, to):
    assert propose(text).to == to


def test_a_note_is_found_but_not_told_and_a_proposal_changes_nothing(api):
    waiting = note(api, "Always squash before merging", project="shop")
    assert [hit["id"] for hit in api.search("squash")] == [waiting]
    assert "squash" not in api.post("/context", project="shop")["context"]
    reply = api.post("/cognify")
    assert reply["notes"][0]["proposal"]["type"] == "preference"
    assert (reply["waiting"], api.get("/memories")["total"]) == (1, 0)
    assert api.get("/inbox", project="other")["total"] == 0


def test_filing_keeps_every_word_and_leaves_no_copy(api):
    texts = {
        "/actions": "TODO: rotate the certificate. It ends in May",
        "/decisions": "We decided to drop the feed. Nobody reads it",
        "/lessons": "Lesson: limit retries. They hid an outage",
        "/events": "Deployed v0.3. It took an hour",
        "/memories": "Staging is slow. It has one core",
    }
    for text in texts.values():
        note(api, text, project="shop", source="standup")
    filed = api.post("/cognify", apply=True)
    assert filed["waiting"] == 0
    for route, text in texts.items():
        [record] = api.get(route, project="shop")[route[1:]]
        assert text in str(record)
        assert "standup" in str(record)
        assert record["project"] == "shop"
    api.post("/forget", ids=[each["filedAs"]["id"] for each in filed["notes"]])
    assert "standup" not in str(api.get("/export"))


def test_the_proposal_can_be_overruled_for_named_notes_only(api):
    first, second = note(api, "Staging is slow"), note(api, "The cache is cold")
    api.post("/cognify", to="action", apply=True, expect=400)
    api.post("/cognify", ids=[first, "note_none"], apply=True, expect=404)
    api.post("/cognify", ids=[first], to="action", apply=True)
    assert api.get("/actions")["actions"][0]["title"] == "Staging is slow"
    assert [each["id"] for each in api.get("/inbox")["notes"]] == [second]
    api.post("/inbox", text="x" * 100_001, expect=400)


def test_a_note_of_only_wide_spaces_can_be_filed(api):
    note = api.post("/inbox", text="\u3000\xa0")["note"]["id"]
    assert api.post("/cognify", ids=[note], to="action", apply=True)["waiting"] == 0
