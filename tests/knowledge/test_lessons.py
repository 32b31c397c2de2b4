import hashlib

import pytest


def save(api, content, expect=None, **fields):
    return api.post("/lessons", content=content, expect=expect, **fields)["lesson"]


def test_a_repeat_strengthens_and_fills_an_empty_context(api):
    first = save(api, "Run migrations first", 201, tags="db")
    assert first["id"] == "lsn_" + hashlib.sha256(b"run migrations first").hexdigest()[:16]
    again = save(api, " RUN migrations first ", 200, context="on a new checkout")
    assert (again["id"], again["reinforcements"]) == (first["id"], 1)
    assert (again["confidence"], again["context"]) == (0.55, "on a new checkout")
    assert api.post("/lessons/strengthen", lessonId=first["id"])["lesson"]["confidence"] == 0.595
    api.post("/lessons/strengthen", lessonId="lsn_missing", expect=404)


def test_the_same_lesson_in_two_projects_is_kept_for_both(api):
    ids = {save(api, "Pin versions", 201, project=project)["id"] for project in ("a", "b")}
    assert len(ids) == 2
    assert api.get("/lessons", project="b")["total"] == 1


def test_an_unconfirmed_lesson_fades_and_can_come_back(api):
    save(api, "Never confirmed")
    api.post("/lessons/strengthen", lessonId=save(api, "Confirmed once")["id"])
    api.advance(weeks=2)
    api.run_jobs()
    assert [each["confidence"] for each in api.get("/lessons")["lessons"]] == pytest.approx(
        [0.45, 0.4]
    )
    api.advance(weeks=20)
    api.run_jobs()
    assert [(each["content"], each["confidence"]) for each in api.get("/lessons")["lessons"]] == [
        ("Confirmed once", 0.05)
    ]
    assert api.get("/lessons", includeFaded=True)["total"] == 2
    save(api, "Never confirmed", 200)
    assert api.get("/lessons")["total"] == 2


def test_search_weighs_relevance_by_confidence(api):
    save(api, "Retry flaky uploads twice", confidence=0.3)
    save(api, "Retry flaky downloads twice", confidence=0.9)
    save(api, "Unrelated advice", confidence=1)
    found = api.post("/lessons/search", query="retrying")["lessons"]
    assert [each["score"] for each in found] == [0.9, 0.3]
    assert len(api.post("/lessons/search", query="retry", minConfidence=0.5)["lessons"]) == 1
