"""What each tab lets a person do."""

import re
from itertools import combinations

from playwright.sync_api import expect

from tests.support.hook import AgentSession

FAILURE = "Exit code 1\nModuleNotFoundError: No module named 'stripe'"


def work(api, session="s1", prompt="Round the cart total", **fields):
    """Five steps: a prompt, an edit, a failure, its fix, and a pass."""
    where = {"session": session, "source": "codex", **fields}
    edit = {"file_path": "src/cart.py", "old_string": "a\ntotal", "new_string": "a\nround(total)"}
    api.observe({"prompt": prompt}, hook="prompt_submit", **where)
    api.observe({"tool_name": "Edit", "tool_input": edit}, **where)
    api.run_command("pytest", FAILURE, **where)
    api.run_command("pip install stripe", "Installed", **where)
    api.run_command("pytest", "3 passed in 0.1s", **where)
    api.post("/summarize", sessionId=session)


def test_the_dashboard_goes_from_how_to_connect_to_what_is_happening(viewer, tmp_path):
    viewer.open("dashboard")
    expect(viewer.main).to_contain_text("agentmemory setup")
    statuses = viewer.page.locator(".verdict")
    expect(statuses).to_have_text(["Not connected", "Up to date", "Keyword", "Not set up"])
    expect(viewer.page.locator(".outbound")).to_contain_text("Nothing you store leaves")

    work(viewer.api)
    expect(viewer.page.locator(".status").first).to_contain_text(re.compile("Working.*Codex"))
    expect(viewer.page.locator(".figures")).to_contain_text("5Steps")
    expect(viewer.page.locator(".bar .bad")).to_have_count(1)
    expect(viewer.page.locator(".feed-row")).to_have_count(5)

    (tmp_path / "shop").mkdir()
    assert "pip install" in AgentSession(viewer.api, tmp_path / "shop", "s2").run(
        "pytest", FAILURE, failed=True
    )
    viewer.page.locator(".feeds .card").last.get_by_role("link", name="pytest").click()
    expect(viewer.detail.locator(".code")).to_contain_text("pip install stripe")


def test_sessions_are_filtered_read_and_forgotten(viewer):
    work(viewer.api)
    work(viewer.api, "s2", "Translate the invoice", source="gemini")
    work(viewer.api, "s3", "Write a post", project="blog")
    viewer.open("sessions", project="shop")
    expect(viewer.rows).to_have_count(2)

    viewer.page.get_by_label("Search sessions").fill("invoices")
    expect(viewer.rows.locator("mark")).to_have_text("invoice")
    viewer.page.get_by_label("Search sessions").fill("")
    viewer.page.get_by_label("All agents").select_option("codex")
    expect(viewer.rows).to_have_text([re.compile("Round the cart total")])
    expect(viewer.detail.locator(".problem")).to_contain_text("No module named 'stripe'")

    viewer.detail.get_by_role("link", name="Steps").click()
    viewer.detail.locator("summary", has_text="pip install").click()
    viewer.detail.locator(".step").get_by_role("button", name="Forget…").click()
    expect(viewer.dialog).to_contain_text("1 step")
    viewer.press("Forget")
    expect(viewer.detail.locator(".step")).to_have_count(4)

    viewer.press("Forget…")
    expect(viewer.dialog).to_contain_text("4 steps")
    viewer.press("Forget")
    expect(viewer.main).to_contain_text("Nothing matches")

    viewer.page.get_by_label("All agents").select_option("")
    expect(viewer.rows).to_have_count(1)
    viewer.press("Forget several…")
    viewer.press("All")
    expect(viewer.dialog).to_contain_text("1 session")
    viewer.press("Forget")
    expect(viewer.main).to_contain_text("Nothing captured yet")
    assert [session["id"] for session in viewer.api.get("/sessions")["sessions"]] == ["s3"]


def test_a_memory_is_created_edited_found_and_forgotten(viewer):
    viewer.open("memories", project="shop")
    viewer.press("New memory")
    viewer.dialog.get_by_label("Text").fill("Prices are floats")
    viewer.dialog.get_by_label("Files").fill("src/cart.py, src/tax.py")
    viewer.press("Save")
    expect(viewer.rows).to_have_count(1)
    first = viewer.api.get("/memories")["memories"][0]
    assert (first["project"], first["files"]) == ("shop", ["src/cart.py", "src/tax.py"])

    viewer.press("Edit")
    viewer.dialog.get_by_label("Text").fill("Prices are stored in cents")
    viewer.press("Save")
    expect(viewer.detail.locator(".diff .removed")).to_have_text("Prices are floats")
    expect(viewer.detail.locator(".diff .added")).to_have_text("Prices are stored in cents")
    viewer.press("Pin")
    expect(viewer.rows).to_contain_text("pinned")

    viewer.api.advance(hours=1)
    viewer.api.observe({"tool_name": "Write", "tool_input": {"file_path": "src/tax.py"}})
    viewer.page.get_by_label("Search as an agent would").fill("storing price")
    expect(viewer.rows.locator(".row-title mark")).to_have_text(["Prices", "stored"])
    expect(viewer.detail.locator(".explanation")).to_contain_text("Matching words")
    expect(viewer.detail).to_contain_text("possibly stale")

    viewer.press("Forget…")
    expect(viewer.dialog).to_contain_text("derived")
    assert viewer.api.get("/memories")["total"] == 2
    viewer.press("Forget")
    expect(viewer.main).to_contain_text("Nothing matches")
    assert viewer.api.get("/memories")["total"] == 0


def test_memories_and_context_can_be_seen_as_of_an_earlier_time(viewer):
    viewer.api.remember("Prices are in cents", project="shop")
    for view in ("memories", "context"):
        viewer.open(view)
        expect(viewer.main).to_contain_text("Prices are in cents")
        viewer.page.get_by_label("As of").fill("2020-01-01")
        expect(viewer.main.locator(".state.empty")).to_be_visible()


def test_the_graph_of_two_thousand_files_is_readable_and_leads_to_records(viewer):
    for area in range(20):
        files = [f"service_{area}/component_{n % 10}/f{area}_{n}.py" for n in range(100)]
        viewer.api.remember(f"Notes on area {area}", files=files, project="shop")
    shared = ["service_3/component_1/refund.py", "service_4/component_1/refund.py"]
    viewer.api.remember("Refunds take a day", files=shared, project="shop")
    viewer.open("graph")
    expect(viewer.main).to_contain_text("2,002 files")

    boxes = viewer.page.locator(".node text").evaluate_all(
        "labels => labels.map(label => label.getBoundingClientRect().toJSON())"
    )
    canvas = viewer.page.locator(".map").bounding_box()
    assert 20 < len(boxes) < 60
    for box in boxes:
        assert box["height"] >= 11
        assert canvas["x"] <= box["left"] < box["right"] <= canvas["x"] + canvas["width"]
        assert canvas["y"] <= box["top"] < box["bottom"] <= canvas["y"] + canvas["height"]
    for a, b in combinations(boxes, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        assert across <= 0 or min(a["bottom"], b["bottom"]) <= max(a["top"], b["top"])
    expect(viewer.page.locator(".shared title")).to_have_text("Both concern refund")

    centre = viewer.page.locator(".centre circle")
    before = centre.bounding_box()
    viewer.page.mouse.move(canvas["x"] + 20, canvas["y"] + 60)
    viewer.page.mouse.down()
    viewer.page.mouse.move(canvas["x"] + 70, canvas["y"] + 60)
    viewer.page.mouse.up()
    assert round(centre.bounding_box()["x"] - before["x"]) == 50
    viewer.press("Zoom in")
    assert centre.bounding_box()["width"] > before["width"]
    viewer.press("Fit")

    viewer.page.locator(".node text", has_text="service_3").click()
    viewer.page.locator(".folder .row", has_text="component_1/").click()
    viewer.page.locator(".folder .row", has_text="refund.py").click()
    assert "project=" not in viewer.page.url
    viewer.page.locator(".folder .row", has_text="Refunds take a day").click()
    expect(viewer.detail).to_contain_text("Refunds take a day")


def test_the_timeline_is_in_order_and_filters_by_type(viewer):
    work(viewer.api)
    viewer.open("timeline")
    types = viewer.page.locator(".step-type")
    expect(types).to_have_text(["Message", "Edit", "Error", "Command", "Command"])
    assert "#/timeline/s1" in viewer.page.url
    rows = viewer.page.locator(".step > summary")
    colours = rows.evaluate_all("rows => rows.map(row => getComputedStyle(row).backgroundColor)")
    assert colours.count(colours[2]) == 1

    viewer.page.get_by_label("All types").select_option("error")
    expect(types).to_have_text(["Error"])

    [edit] = viewer.api.get("/observations", type="file_edit")["observations"]
    viewer.open("record", edit["id"])
    expect(viewer.page.locator(".step[open] .added")).to_have_text("round(total)")


def test_replay_steps_scrubs_and_plays(viewer):
    work(viewer.api)
    viewer.open("replay", "s1")
    counter = viewer.page.locator(".counter")
    expect(counter).to_have_text("1 / 5")

    viewer.page.keyboard.press("ArrowRight")
    expect(viewer.detail.locator(".removed")).to_have_text("total")
    expect(viewer.detail.locator(".added")).to_have_text("round(total)")
    viewer.page.keyboard.press("e")
    expect(viewer.detail.locator(".typed")).to_have_text("pytest")
    expect(viewer.detail.locator(".output")).to_contain_text("No module named")

    viewer.page.get_by_role("slider").fill("4")
    expect(counter).to_have_text("4 / 5")
    viewer.page.reload()
    expect(counter).to_have_text("4 / 5")
    viewer.page.get_by_label("Speed").select_option("4")
    viewer.press("Play")
    expect(viewer.detail).to_contain_text("3 passed")
    expect(viewer.page.get_by_role("button", name="Play")).to_be_visible()


def test_lessons_and_known_fixes_are_strengthened_and_deleted(viewer):
    viewer.api.post("/lessons", content="Run migrations before the tests", project="shop")
    work(viewer.api)
    viewer.open("lessons")
    expect(viewer.detail).to_contain_text(re.compile("50%.*loses 5 points a week and fades"))

    viewer.press("Strengthen")
    expect(viewer.rows).to_contain_text("55%")
    viewer.press("Delete…")
    viewer.press("Delete")
    expect(viewer.main).to_contain_text("No lessons yet")
    assert viewer.api.get("/lessons")["total"] == 0

    viewer.open("fixes")
    expect(viewer.detail).to_contain_text("pip install stripe")
    viewer.press("Delete…")
    viewer.press("Delete")
    expect(viewer.main).to_contain_text("No cures yet")


def test_a_slot_keeps_to_its_limit_and_never_overwrites_unseen_text(viewer):
    slot = {"label": "deploy", "project": "shop"}
    # Made with no project, so that the agent's append below goes to a copy with another id.
    viewer.api.post("/slot", label="deploy", content="Use staging", sizeLimit=30)
    viewer.open("slots", "deploy", project="shop")
    text = viewer.detail.get_by_label("Text")

    text.fill("🚀" * 32)
    expect(viewer.detail).to_contain_text("2 too many")
    expect(viewer.detail.get_by_role("button", name="Save")).to_be_disabled()

    text.fill("Use canary")
    viewer.api.post("/slot/append", **slot, text="Not on Fridays")
    expect(viewer.detail.locator(".slot-editor .added")).to_have_text("Not on Fridays")
    expect(text).to_have_value("Use canary")
    assert viewer.api.get("/slot", **slot)["slot"]["content"] == "Use staging\nNot on Fridays"

    text.fill("Use canary\nNot on Fridays")
    viewer.press("Save over their change")
    expect(viewer.rows.first).to_contain_text("Use canary")
    assert viewer.api.get("/slot", **slot)["slot"]["content"] == "Use canary\nNot on Fridays"


def test_finishing_an_action_frees_what_it_blocked(viewer):
    first = viewer.api.post("/actions", title="Add the index", priority=3)["action"]
    viewer.api.post("/actions", title="Drop the cache", priority=9, requires=[first["id"]])
    viewer.open("actions")
    expect(viewer.rows).to_contain_text(["Add the index", "Waits for: Add the index"])
    expect(viewer.detail).to_contain_text(re.compile("Blocks.*Drop the cache"))

    viewer.press("Mark done")
    expect(viewer.rows).to_have_text([re.compile("Drop the cache.*pending")])
    expect(viewer.detail).to_contain_text("pending → done")


def test_context_shows_what_a_session_is_told_and_what_was_left_out(viewer, tmp_path):
    for number in range(30):
        viewer.api.remember(f"Rule {number}: " + f"word{number} " * 60, project="shop")
    viewer.open("context", project="shop", budget=100_000)
    shown = viewer.main.locator(".code")
    assert 9000 < len(shown.text_content()) <= 9900

    viewer.page.get_by_label("Token budget").fill("")
    expect(viewer.main).to_contain_text("of 2,000 tokens")
    expect(viewer.main.locator(".section", has_text="Left out")).to_contain_text("no room")
    before_start = shown.text_content()
    (tmp_path / "shop").mkdir()
    assert AgentSession(viewer.api, tmp_path / "shop").start() == before_start


def test_the_audit_log_pages_through_every_write(viewer):
    viewer.api.remember("The first write")
    for number in range(55):
        viewer.api.post("/actions", title=f"Task {number}")
    viewer.open("audit", operation="action_create")
    rows = viewer.page.locator(".rows .audit-row")
    expect(rows).to_have_count(50)
    viewer.press("Next")
    expect(rows).to_have_count(5)

    viewer.page.get_by_role("searchbox").fill("sav mem")
    viewer.page.get_by_role("link", name="Memory: The first write").click()
    expect(viewer.detail).to_contain_text("The first write")
