import re

from playwright.sync_api import expect

from tests.support.hook import AgentSession


def test_an_investigation_is_run_to_its_end_and_recalled(viewer):
    viewer.open("investigations")
    viewer.submit("New investigation", "Start", symptom="Checkout returns 500")
    viewer.submit("Add hypothesis…", text="The pool is empty")
    viewer.submit("Add evidence…", text="It times out")
    expect(viewer.detail).to_contain_text("supports It times out")
    viewer.submit("Reject…", reason="It has room")
    viewer.submit("End…", resolution="Validate the body")
    expect(viewer.rows).to_contain_text("resolved")
    assert viewer.api.get("/memories")["memories"][0]["type"] == "bug"

    viewer.submit("New investigation", "Start", symptom="A 500 at checkout")

    expect(viewer.detail).to_contain_text("The pool is empty (It has room)")
    viewer.submit("Add hypothesis…", text="The pool is empty again")
    expect(viewer.detail.locator(".notice")).to_contain_text("Already ruled out: The pool is empty")


def test_a_decision_is_reversed_and_shows_in_the_retro(viewer):
    viewer.api.post("/actions", title="Write docs")
    viewer.open("decisions")
    viewer.submit("New decision", title="Use jose", rationale="Edge", alternatives="a, b\nc")
    expect(viewer.detail.locator("li")).to_have_text(["a, b", "c"])
    viewer.submit("Reverse…", title="Use sessions", rationale="We must revoke")
    expect(viewer.detail.get_by_role("link", name="Use jose")).to_be_visible()
    viewer.submit("Edit", rationale="We must revoke at once")
    expect(viewer.detail).to_contain_text("We must revoke at once")

    viewer.open("retro", period="week")

    expect(viewer.main).to_contain_text("Use jose (since reversed)")
    expect(viewer.main).to_contain_text("action Write docs")
    viewer.main.get_by_label("Last day").fill("2020-01-07")
    expect(viewer.main).to_contain_text("1 Jan 2020 to 7 Jan 2020")
    expect(viewer.main).not_to_contain_text("Use jose")


def test_a_handoff_waits_is_taken_once_and_says_by_whom(viewer):
    viewer.open("handoffs", project="shop")
    viewer.submit("New handoff", name="Claude Code", key="goal", value="Cover the cart")
    expect(viewer.rows).to_contain_text("waiting")
    expect(viewer.page.get_by_role("link", name="Handoffs")).to_contain_text("1")
    expect(viewer.detail.locator("pre")).to_contain_text("- goal: Cover the cart")

    session = AgentSession(viewer.api, "/code/shop")
    assert "goal: Cover the cart" in session.start()
    session.prompt("Write the cart tests")
    expect(viewer.rows).to_contain_text("taken")
    expect(viewer.detail).to_contain_text("Claude Code, just now")
    expect(viewer.detail.locator("li a")).to_have_attribute("href", re.compile("/s1"))

    viewer.press("Send again")
    expect(viewer.rows).to_contain_text("waiting")
    viewer.press("Withdraw")
    expect(viewer.rows).to_contain_text("taken")
    assert "Cover the cart" not in AgentSession(viewer.api, "/code/shop", "s2").start()


def test_actions_are_edited_linked_and_freed_from_a_cancelled_requirement(viewer):
    viewer.open("actions", project="shop")
    viewer.submit("New action", title="Add the index")
    viewer.submit("New action", title="Drop the cash")
    expect(viewer.detail.locator("h2")).to_have_text("Drop the cash")
    viewer.submit("Edit", title="Drop the cache", priority="9", result="Half done")
    viewer.submit("Add a note…", note="Ask about Redis")
    viewer.submit("Link…", type="requires")
    expect(viewer.rows.last).to_contain_text("Waits for: Add the index")

    index, cache = viewer.api.get("/actions/board")["actions"]
    assert (cache["title"], cache["priority"], cache["result"]) == (
        "Drop the cache",
        9,
        "Half done",
    )
    viewer.api.post("/actions/update", actionId=index["id"], status="cancelled")
    expect(viewer.detail).to_contain_text("It needs a cancelled action")
    viewer.press("Remove")
    expect(viewer.rows).to_have_text([re.compile("Drop the cache.*pending")])
    viewer.undo()
    expect(viewer.rows).to_contain_text("Add the index (cancelled)")


def test_a_prompt_is_registered_and_its_rounds_recorded(viewer):
    viewer.open("prompts", project="shop")
    viewer.submit("Register a prompt", name="review", owner="Docs team")
    viewer.submit(
        "Record a round…", scenario0="rename", accuracy0="90", toolUses0="6", seconds0="61"
    )
    expect(viewer.detail).to_contain_text("1 min 1 s")
    viewer.submit("Record a round…", accuracy0="91", toolUses0="6", seconds0="62")
    expect(viewer.rows).to_contain_text("converged")

    viewer.submit("Edit", owner="")
    expect(viewer.detail).not_to_contain_text("Docs team")
    viewer.press("Register a prompt")
    viewer.type_in(name="review", description="Another")
    viewer.press("Save")
    expect(viewer.dialog).to_contain_text("has that name there already")


def test_running_sessions_are_grouped_by_branch(viewer):
    for name, branch in (("a", "main"), ("b", "tax"), ("c", "tax"), ("d", "gone")):
        git = {"root": f"/code/{branch}", "branch": branch}
        session = AgentSession(viewer.api, "/code/shop", name)
        session.start(git=git)
        session.prompt(f"Task {name}")
    viewer.api.post("/session/end", sessionId="d")
    viewer.open("running")

    cards = viewer.main.locator(".card")
    expect(cards.locator("h2")).to_have_text(["shoptaxsharing one checkout", "shopmain"])
    expect(cards.first.locator(".row-title")).to_have_text(["Task c", "Task b"])


def test_the_ledger_names_its_verdict_for_the_chosen_window(viewer):
    viewer.api.post("/prompts", name="review")
    for accuracy in (70, 90, 91):
        result = {"scenario": "s", "success": True, "toolUses": 5, "durationMs": 900}
        viewer.api.post("/prompts/eval", name="review", results=[result | {"accuracy": accuracy}])
    viewer.open("prompts")
    expect(viewer.rows).to_contain_text("converged")

    viewer.main.get_by_label("Rounds to judge").fill("3")

    expect(viewer.rows).to_contain_text("accuracy unstable")
    expect(viewer.detail).to_contain_text("The range of accuracy is 21 points; the limit is 3.")
