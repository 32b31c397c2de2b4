"""Pinning and striking advice, and taking back what was done to knowledge."""

import re

from playwright.sync_api import expect

from tests.support.hook import AgentSession
from tests.support.needs import eventually
from tests.viewer.test_tabs import FAILURE, work


def test_a_struck_playbook_line_or_cure_is_not_told(viewer):
    work(viewer.api)
    viewer.api.post("/session/end", sessionId="s1")
    eventually(lambda: viewer.api.get("/playbook", project="shop")["lines"])
    viewer.open("playbook")
    checks = viewer.main.locator(".card", has_text="How work is checked")
    checks.get_by_role("button", name="Strike").click()
    expect(checks).to_contain_text("struck")
    assert "Checks in use" not in viewer.api.post("/context", project="shop")["context"]
    viewer.press("Restore")
    checks.get_by_role("button", name="Pin").click()
    expect(checks).to_contain_text("pinned")

    def hint(session):
        return AgentSession(viewer.api, "/code/shop", session).run("pytest", FAILURE, failed=True)

    viewer.open("fixes")
    viewer.press("Strike")
    expect(viewer.rows).to_contain_text("struck")
    assert "pip install" not in hint("s2")
    viewer.press("Restore"), viewer.press("Pin")
    expect(viewer.rows).to_contain_text("pinned")
    assert "pip install" in hint("s3")


def test_a_rule_is_made_struck_and_restored(viewer):
    def is_stopped(session):
        return bool(
            AgentSession(viewer.api, "/code/shop", session).tries("Bash", command="npm install")
        )

    viewer.open("rules", project="shop")
    viewer.submit("New rule", content="Never run npm install; use pnpm.")
    assert is_stopped("s1")
    viewer.press("Strike")
    expect(viewer.main).to_contain_text("struck")
    assert not is_stopped("s2")
    viewer.press("Restore"), viewer.press("Pin")
    expect(viewer.main).to_contain_text("pinned")
    assert is_stopped("s3")

    viewer.submit("New rule", content="Be careful")
    expect(viewer.page.locator(".toast").last).to_contain_text("it stops nothing")


def test_what_review_retires_or_archives_comes_back(viewer):
    viewer.api.remember("port is 8080", tier="core")
    viewer.api.remember("port is 9090", project="shop")
    viewer.open("review", project="shop")
    expect(viewer.page.get_by_role("link", name="Review")).to_contain_text("1")
    keep = viewer.main.locator(".review-memory", has_text="9090").get_by_role("button")
    keep.click()
    expect(viewer.main).to_contain_text("Nothing to review")
    viewer.undo()
    expect(viewer.main).to_contain_text("One says 8080, the other 9090.")
    tiers = [each["tier"] for each in viewer.api.get("/memories", latest=True)["memories"]]
    assert tiers == ["recall", "core"]

    keep.click()
    expect(viewer.main).to_contain_text("Nothing to review")
    viewer.open("memories", shelf="replaced")
    expect(viewer.rows).to_have_text([re.compile("8080.*replaced")])
    viewer.press("Restore")
    expect(viewer.rows).to_have_count(2)
    viewer.press("Archive")
    expect(viewer.rows).to_have_count(1)
    viewer.page.get_by_label("In use").select_option("archived")
    viewer.press("Restore")
    expect(viewer.main).to_contain_text("Nothing matches")
    assert viewer.api.get("/memories", latest=True)["total"] == 2


def test_a_slot_a_lesson_and_a_memory_go_back_to_an_earlier_version(viewer):
    api = viewer.api
    api.post("/slot", label="deploy", content="Old", project="shop")
    api.post("/slot/replace", label="deploy", content="New", project="shop")
    viewer.open("slots", "deploy@shop")
    viewer.press("Unpin")
    expect(viewer.page.get_by_role("button", name="Pin", exact=True)).to_be_visible()
    viewer.submit("Settings…", sizeLimit="50")
    expect(viewer.detail).to_contain_text("3 / 50")
    viewer.detail.locator("summary").click()
    viewer.press("Go back to before this")
    expect(viewer.detail.get_by_label("Text")).to_have_value("Old")

    api.post("/lessons", content="Seed first", context="In CI")
    api.post("/lessons", content="Seed first", context="Locally")
    viewer.open("lessons")
    viewer.detail.locator("summary").click()
    viewer.press("Go back to before this")
    expect(viewer.detail.locator(".prose")).to_have_text("In CI")
    viewer.press("Strengthen")
    expect(viewer.rows).to_contain_text("60%")
    viewer.undo()
    expect(viewer.rows).to_contain_text("55%")

    api.post("/evolve", id=api.remember("Old")["id"], content="New")
    viewer.open("memories")
    viewer.detail.locator("summary").click()
    viewer.press("Go back to this version")
    expect(viewer.rows.locator(".row-title")).to_have_text(["Old"])
