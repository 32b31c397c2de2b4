"""Changing what is saved: nothing else about it changes, and no other edit is overwritten."""

import pytest


def test_a_lesson_saved_again_takes_its_new_condition(api):
    api.post("/lessons", content="Seed first", context="In CI")
    assert api.post("/lessons", content="Seed first")["lesson"]["context"] == "In CI"
    assert (
        api.post("/lessons", content="Seed first", context="Locally")["lesson"]["context"]
        == "Locally"
    )


def test_a_lessons_old_text_saved_again_leaves_its_edit_alone(api):
    first = api.post("/lessons", content="Seed first")["lesson"]
    api.post("/lessons/update", id=first["id"], content="Migrate first")
    second = api.post("/lessons", content="Seed first")["lesson"]

    listed = {each["content"] for each in api.get("/lessons")["lessons"]}
    assert listed == {"Seed first", "Migrate first"}
    api.post("/lessons/update", id=second["id"], content="migrate first", expect=409)


def test_a_new_version_with_the_same_text_keeps_its_standing(api):
    old = api.remember("Prices are in cents", confidence="verified", tier="archival")
    same = api.post("/evolve", id=old["id"], content=old["content"], concepts=["money"])["memory"]
    assert (same["confidence"], same["tier"]) == ("verified", "archival")
    assert "confidence" not in api.post("/evolve", id=same["id"], content="In euros")["memory"]


@pytest.mark.parametrize(
    ("create", "change", "fields", "edit"),
    [
        ("/remember", "/memories/update", {"content": "a"}, {"title": "b"}),
        ("/lessons", "/lessons/update", {"content": "a"}, {"context": "b"}),
        ("/actions", "/actions/update", {"title": "a"}, {"title": "b"}),
        ("/decisions", "/decisions/update", {"title": "a", "rationale": "a"}, {"title": "b"}),
        ("/slot", "/slot/replace", {"label": "a"}, {"label": "a", "content": "b"}),
        ("/prompts", "/prompts", {"name": "a"}, {"name": "a", "owner": "b"}),
        (
            "/working-memory",
            "/working-memory",
            {"agent": "a", "entries": {"a": 1}},
            {"agent": "a", "entries": {"a": 2}},
        ),
    ],
)
def test_an_edit_from_an_older_read_is_refused(api, create, change, fields, edit):
    record = next(each for each in api.post(create, **fields).values() if isinstance(each, dict))
    edit = {"id": record["id"], "expectedUpdatedAt": record["updatedAt"], **edit}
    api.advance(seconds=1)
    api.post(change, **edit)
    assert "changed since you read it" in api.post(change, **edit, expect=409)["error"]


def test_a_global_memory_conflicts_with_a_projects_but_two_projects_do_not(api):
    api.remember("port is 8080", project="shop"), api.remember("port is 9090", project="blog")
    assert api.get("/review")["totals"]["conflicts"] == 0
    api.remember("port is 3000")
    assert api.get("/review")["totals"]["conflicts"] == 2
    assert api.get("/review", project="shop")["totals"]["conflicts"] == 1


def test_the_audit_log_is_filtered_by_project_and_by_parts_of_words(api):
    shop = api.remember("One", project="shop")["id"]
    for number in range(3):
        api.post("/lessons", content=f"Lesson {number}", project="blog")
    api.post("/forget", memoryId=api.remember("Two", project="blog")["id"])

    def deeds(**filters):
        return [entry["deed"] for entry in api.get("/audit", **filters)["entries"]]

    # Nothing says any longer which project the forgotten one was in.
    assert deeds(project="shop") == ["Forgot records", "Saved a memory", "Saved a memory"]
    assert api.get("/audit", project="shop", offset=2)["entries"][0]["targetIds"] == [shop]
    assert deeds(matching="LESS sav", limit=2) == ["Saved a lesson"] * 2
    assert api.get("/audit", matching="less", limit=2)["hasMore"]
    assert deeds(matching="nothing like it") == []


def test_a_projects_write_is_found_behind_many_of_another(api):
    shop = api.remember("One", project="shop")["id"]
    for number in range(120):
        api.post("/actions", title=f"Task {number}", project="blog")
    assert [entry["targetIds"] for entry in api.get("/audit", project="shop")["entries"]] == [
        [shop]
    ]
