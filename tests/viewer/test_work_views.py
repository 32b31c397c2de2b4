from playwright.sync_api import expect


def fill_in(viewer, button, save="Save", **values):
    viewer.press(button)
    for name, value in values.items():
        viewer.dialog.locator(f"[name={name}]").fill(value)
    viewer.press(save)
    expect(viewer.dialog).to_have_count(0)


def test_an_investigation_is_run_to_its_end_and_recalled(viewer):
    viewer.open("investigations")
    fill_in(viewer, "New investigation", "Start", symptom="Checkout returns 500")
    fill_in(viewer, "Add hypothesis…", text="The pool is empty")
    fill_in(viewer, "Add evidence…", text="It times out")
    expect(viewer.detail).to_contain_text("supports It times out")
    fill_in(viewer, "Reject…", reason="It has room")
    fill_in(viewer, "End…", resolution="Validate the body")
    expect(viewer.rows).to_contain_text("resolved")
    assert viewer.api.get("/memories")["memories"][0]["type"] == "bug"

    fill_in(viewer, "New investigation", "Start", symptom="A 500 at checkout")

    expect(viewer.detail).to_contain_text("The pool is empty (It has room)")


def test_a_decision_is_reversed_and_shows_in_the_retro(viewer):
    viewer.api.post("/actions", title="Write docs")
    viewer.open("decisions")
    fill_in(viewer, "New decision", title="Use jose", rationale="Edge", alternatives="a, b\nc")
    expect(viewer.detail.locator("li")).to_have_text(["a, b", "c"])
    fill_in(viewer, "Reverse…", title="Use sessions", rationale="We must revoke")
    expect(viewer.detail).to_contain_text("We must revoke")

    viewer.open("retro", period="week")

    expect(viewer.main).to_contain_text("Use jose (since reversed)")
    expect(viewer.main).to_contain_text("action Write docs")
    viewer.main.get_by_label("Last day").fill("2020-01-07T12:00")
    expect(viewer.main).to_contain_text("2020-01-01 to 2020-01-07")
    expect(viewer.main).not_to_contain_text("Use jose")


def test_working_memory_is_edited_and_briefed(viewer):
    viewer.open("handoffs")
    fill_in(viewer, "New working memory", name="tester", key="goal", value="Cover the cart")
    expect(viewer.detail.locator("pre")).to_contain_text("- goal: Cover the cart")

    viewer.press("Remove")

    expect(viewer.detail).not_to_contain_text("Cover the cart")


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
