from datetime import datetime, timedelta

from playwright.sync_api import expect

from agentmemory.common.clock import to_iso
from tests.support.every_kind import MARKUP


def test_facts_lie_on_a_time_axis_and_follow_the_as_of_control(viewer):
    for value, start in (("8080", "2020-01-01"), ("9090", "2022-01-01")):
        viewer.api.post("/facts", subject="api", predicate="port", object=value, validFrom=start)
    viewer.open("facts")
    holding = viewer.main.locator(".period.holds")
    expect(holding).to_have_text("9090")
    old, new = (bar.bounding_box() for bar in viewer.main.locator(".period").all())
    assert abs(old["x"] + old["width"] - new["x"]) < 1

    viewer.main.get_by_label("As of").fill("2021-06-01")
    expect(holding).to_have_text("8080")

    viewer.main.get_by_label("As of").fill("")
    viewer.press("End now")
    expect(holding).to_have_count(0)
    viewer.undo()
    expect(holding).to_have_text("9090")


def test_an_entity_opens_on_its_brief_and_neighbours(viewer):
    viewer.api.post("/facts", subject="Billing", predicate="owner", object="Mara")
    viewer.api.remember("[[Billing]] rounds in src/vat.py")
    viewer.api.remember("[[Search]] is separate")
    viewer.open("entities")
    nodes = viewer.main.locator(".node text")
    expect(nodes).to_have_count(4)

    nodes.get_by_text("Billing").click()
    expect(viewer.main.locator(".brief")).to_contain_text("Billing owner Mara")
    expect(nodes).to_have_text(["Billing", "Mara", "vat.py"])


def test_the_review_queue_is_worked_until_it_is_empty(viewer):
    api = viewer.api
    api.remember("port is 8080"), api.remember("port is 9090")
    saved = api.remember(MARKUP, files=["auth.py"], project="shop")
    later = datetime.fromisoformat(saved["createdAt"]) + timedelta(milliseconds=1)
    api.observe(
        {"tool_name": "Edit", "tool_input": {"file_path": "auth.py"}}, timestamp=to_iso(later)
    )
    assert api.get("/review")["totals"] == {"conflicts": 1, "stale": 1, "tiers": 0}
    viewer.open("review")
    expect(viewer.main).to_contain_text(MARKUP)
    expect(viewer.main).to_contain_text("One says 8080, the other 9090.")

    viewer.main.locator(".review-memory", has_text="9090").get_by_role("button").click()
    expect(viewer.main).not_to_contain_text("8080")
    viewer.press("Still true")
    expect(viewer.main).to_contain_text("Nothing to review")
    left = [memory["content"] for memory in api.get("/memories", latest=True)["memories"]]
    assert left == [MARKUP, "port is 9090"]


def test_consolidation_shows_what_it_learned_and_from_where(viewer):
    for session in ("first", "second"):
        viewer.api.run_command("npm test", session=session)
    viewer.open("learned")
    viewer.press("Look for patterns now")
    expect(viewer.detail).to_contain_text("npm test")
    expect(viewer.detail.locator("a[href$='/second']")).to_contain_text("Session")


def test_the_inbox_is_filed_as_shown_and_leaves_what_came_since(viewer):
    viewer.open("inbox", project="shop")
    viewer.submit("New note", text="Remember to rotate the kays")
    viewer.submit("Edit", text="Remember to rotate the keys")
    expect(viewer.main.locator(".prose")).to_have_text(["Remember to rotate the keys"])
    viewer.submit("New note", text="The office moved")
    viewer.main.locator(".advice", has_text="office").get_by_label("File as").select_option("event")

    viewer.main.locator(".advice").first.hover()
    viewer.api.post("/inbox", text="Arrived meanwhile", project="shop")
    expect(viewer.page.get_by_role("link", name="Inbox")).to_contain_text("3")
    viewer.press("File all as shown")
    expect(viewer.main.locator(".prose")).to_have_text(["Arrived meanwhile"])
    assert viewer.api.get("/actions")["actions"][0]["title"] == "Remember to rotate the keys"

    viewer.open("events", project="shop")
    viewer.submit("Log an event", text="Released 2.0", at="2020-01-01T12:00")
    expect(viewer.rows.locator(".row-title")).to_have_text(["The office moved", "Released 2.0"])
