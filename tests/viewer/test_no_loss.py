"""Nothing typed is lost, and nothing that another client wrote is overwritten unseen."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.api import bearer
from tests.support.needs import eventually

# By view: the route that makes a record, its fields, the text's field, and an agent's edit of it.
EDITABLE = {
    "memories": ("/remember", {}, "content", "/evolve"),
    "lessons": ("/lessons", {}, "content", "/lessons/update"),
    "actions": ("/actions", {}, "title", "/actions/update"),
    "decisions": ("/decisions", {"rationale": "Because"}, "title", "/decisions/update"),
}


def record_in(reply):
    return next(value for value in reply.values() if isinstance(value, dict))


@pytest.mark.parametrize("view", EDITABLE)
def test_an_edit_shows_what_an_agent_wrote_first_and_can_still_be_saved(viewer, view):
    create, fields, name, change = EDITABLE[view]
    record = record_in(viewer.api.post(create, **fields, **{name: "Original"}))
    viewer.open(view, record["id"])
    viewer.press("Edit")
    viewer.type_in(**{name: "Mine"})
    viewer.api.post(change, id=record["id"], **{name: "Theirs"})

    viewer.page.get_by_role("button", name="Save", exact=True).dblclick(delay=300)
    expect(viewer.dialog.locator(".added")).to_have_text("Theirs")
    viewer.finish("Save over their change")

    expect(viewer.rows.locator(".row-title")).to_have_text(["Mine"])
    expect(viewer.detail).to_contain_text("Mine")


def test_edits_to_different_fields_both_hold_and_leave_the_rest_alone(viewer):
    labels = {"confidence": "verified", "tier": "archival"}
    memory = viewer.api.remember("Prices are in cents", title="Money", **labels)
    viewer.open("memories", shelf="archived")
    viewer.press("Edit")
    viewer.type_in(concepts="price, cents", title="")
    viewer.api.post("/memories/update", id=memory["id"], files=["cart.py"])
    viewer.finish()

    [stored] = viewer.api.get("/memories")["memories"]
    assert stored.items() >= labels.items()
    assert (stored["title"], stored["concepts"]) == ("Prices are in cents", ["price", "cents"])
    assert stored["files"] == ["cart.py"]

    viewer.submit("Edit", content="Prices are in whole cents", confidence="")
    newest = viewer.api.get("/memories")["memories"][0]
    assert (newest["tier"], newest.get("confidence"), newest["version"]) == ("archival", None, 2)


def test_text_for_a_record_that_was_deleted_meanwhile_is_saved_as_new(viewer):
    memory = viewer.api.remember("Original", project="shop")
    viewer.open("memories")
    viewer.press("Edit")
    viewer.type_in(content="Mine")
    viewer.api.post("/forget", memoryId=memory["id"])
    viewer.press("Save")
    viewer.finish("Save as new")

    [stored] = viewer.api.get("/memories")["memories"]
    assert (stored["content"], stored["project"]) == ("Mine", "shop")


def test_a_form_outlasts_escape_and_the_back_button(viewer):
    viewer.open("actions")
    viewer.open("lessons")
    viewer.press("New lesson")
    viewer.page.keyboard.press("Escape")
    expect(viewer.dialog).to_have_count(0)

    viewer.press("New lesson")
    viewer.type_in(content="Seed the database first")
    for _ in range(3):
        viewer.page.keyboard.press("Escape")
    expect(viewer.dialog).to_contain_text("Not saved yet")
    viewer.page.go_back()
    viewer.finish()

    expect(viewer.detail.locator("h2")).to_have_text("Seed the database first")


def test_a_form_outlasts_a_revoked_token_and_lock_reaches_every_tab(start_server, open_tab):
    server = start_server(AGENTMEMORY_SECRET="made-up-secret-4711")
    first, second, reader = (
        server.post("/tokens", tenant="team", holder="tester", readOnly=read_only)["token"]
        for read_only in (False, False, True)
    )
    server.post("/remember", content="Prices are in cents", headers=bearer(first))
    viewer = open_tab(f"{server.url}/viewer")

    def unlock(page, token):
        page.get_by_label("Secret").fill(token)
        page.get_by_role("button", name="Unlock").click()
        expect(page.locator(".connection")).to_have_text("Live")

    viewer.page.goto(f"{viewer.url}#/memories")
    unlock(viewer.page, first)
    viewer.press("New memory")
    expect(viewer.dialog).to_contain_text("Tenant team")
    viewer.type_in(content="Half a thought")
    server.post("/tokens/revoke", id=first)
    expect(viewer.page.locator(".locked")).to_contain_text("What you were typing is kept")
    expect(viewer.dialog).to_have_count(0)
    unlock(viewer.page, second)
    viewer.finish()
    expect(viewer.detail).to_contain_text(re.compile("by tester.*Half a thought"))

    other = viewer.context.new_page()
    other.goto(f"{viewer.url}#/memories")
    with other.expect_websocket() as stream:
        unlock(other, reader)
    expect(other.locator(".access")).to_have_text("testerTenant teamRead-only")
    expect(other.get_by_role("button", name="New memory")).to_be_disabled()
    expect(other.get_by_role("button", name="Pin")).to_be_disabled()
    viewer.press("Lock")
    expect(other.locator(".locked")).to_be_visible()
    assert "Prices are in cents" not in other.content()
    eventually(lambda: other.evaluate("true") and stream.value.is_closed())


def test_a_slots_text_outlasts_another_copy_a_slow_save_and_a_deletion(viewer):
    api, slot = viewer.api, {"label": "deploy", "project": "shop"}
    api.post("/slot", label="deploy", content="Shared")
    viewer.open("slots", "deploy", project="shop")
    text = viewer.detail.get_by_label("Text")
    expect(viewer.detail).to_contain_text("Saves a copy for shop alone")

    held = []
    viewer.page.route("**/slot/replace*", lambda route: held.append(route))

    def save_slowly(label, meanwhile):
        with viewer.page.expect_request("**/slot/replace*"):
            viewer.press(label)
        meanwhile()
        eventually(lambda: viewer.page.evaluate("true") and held)
        with viewer.page.expect_response("**/slot/replace*"):
            held.pop().continue_()

    text.fill("Mine")
    # The project's new copy has the same version number as the shared slot.
    save_slowly("Save", lambda: api.post("/slot", **slot, content="Theirs"))
    expect(viewer.detail.locator(".slot-editor .added")).to_have_text("Theirs")
    assert api.get("/slot", **slot)["slot"]["content"] == "Theirs"

    save_slowly("Save over their change", lambda: text.fill("Mine, and more"))
    expect(viewer.rows.first).to_contain_text("Mine")
    expect(viewer.detail.locator(".notice")).to_have_count(0)
    expect(text).to_have_value("Mine, and more")

    api.delete("/slot", **slot), api.delete("/slot", label="deploy")
    expect(viewer.detail).to_contain_text("was deleted while you were editing")
    viewer.press("Save as new")
    expect(viewer.rows.first).to_contain_text("Mine, and more")


def test_a_double_click_acts_once_and_can_be_undone(viewer):
    entries = {"goal": "Cover the cart", "base": "main"}
    viewer.api.post("/working-memory", agent="tester", entries=entries)
    viewer.open("handoffs")
    viewer.page.get_by_role("button", name="Remove").first.dblclick(delay=400)
    expect(viewer.detail.locator(".advice")).to_have_count(1)
    viewer.undo()
    assert viewer.api.get("/working-memory")["workingMemories"][0]["entries"] == entries

    viewer.api.post("/actions", title="Write docs")
    viewer.open("actions")
    viewer.page.get_by_role("button", name="Start").dblclick(delay=400)
    expect(viewer.detail.locator("li")).to_contain_text(["pending → active"])
    assert viewer.api.get("/actions")["actions"][0]["status"] == "active"
    viewer.undo()
    expect(viewer.rows).to_contain_text("pending")


def test_an_entry_is_replaced_only_after_asking(viewer):
    viewer.open("handoffs")
    viewer.press("New handoff")
    viewer.type_in(name="tester", key="goal", value="Mine")
    viewer.api.post("/working-memory", agent="tester", entries={"goal": "Theirs"})
    viewer.press("Save")
    expect(viewer.dialog.locator(".removed")).to_have_text("Theirs")
    viewer.finish("Replace it")

    viewer.detail.get_by_text("Changed").click()
    viewer.press("Go back to before this")
    expect(viewer.detail.locator(".advice")).to_contain_text("Theirs")
    viewer.submit("Edit", value="Ours")
    expect(viewer.rows).to_contain_text("goal: Ours")


def test_confirming_does_not_overwrite_an_agents_rejection(viewer):
    started = viewer.api.post("/debug/start", symptom="Checkout fails")["investigation"]
    about = {"investigationId": started["id"]}
    viewer.api.post("/debug/hypothesis", **about, text="The pool is empty")
    viewer.open("investigations")
    viewer.press("Confirm…")
    viewer.api.post("/debug/reject", **about, reason="It has room")
    viewer.press("Save")
    expect(viewer.dialog).to_contain_text("rejected this meanwhile: It has room")
    viewer.finish("Cancel")
    expect(viewer.detail.locator(".hypothesis .badge")).to_have_text("rejected")

    viewer.press("Test again")
    viewer.press("Add evidence…")
    viewer.type_in(text="It times out")
    viewer.api.post("/debug/end", **about, resolution="Restarted it")
    viewer.press("Save")
    viewer.finish("Reopen it and save")
    expect(viewer.detail).to_contain_text("It times out")


def test_forgetting_several_takes_only_sessions_that_are_shown_and_ticked(viewer):
    def asked(session, prompt):
        viewer.api.observe({"prompt": prompt}, hook="prompt_submit", session=session)

    def left():
        return {each["id"] for each in viewer.api.get("/sessions")["sessions"]}

    asked("s1", "Translate the invoice"), asked("s2", "Print an invoice")
    viewer.open("sessions", q="translate invoice")
    viewer.press("Forget several…")
    viewer.press("Forget")
    expect(viewer.dialog).to_contain_text("Tick the sessions")
    viewer.dialog.get_by_label("Translate the invoice").check()
    expect(viewer.dialog).to_contain_text("1 session")
    viewer.finish("Forget")
    assert left() == {"s2"}

    viewer.open("sessions")
    viewer.press("Forget several…")
    asked("s3", "Started meanwhile")
    viewer.press("All")
    viewer.finish("Forget")
    assert left() == {"s3"}
