"""What a screen says is so: of limits, of projects, of what is forgotten, and of the server."""

import os
import re
import subprocess
import sys
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.embedding_server import FakeEmbeddings
from tests.support.needs import eventually


def test_a_search_says_where_it_stops_and_filters_before_that(viewer):
    said = {"hook": "prompt_submit", "source": "codex"}
    for number in range(110):
        viewer.api.observe({"prompt": f"invoice invoice a{number} b{number} c{number}"}, **said)
    weak = "Rename the helper that, among many other things, happens to print an invoice"
    viewer.api.observe({"prompt": weak}, hook="prompt_submit", session="s2", source="gemini")

    viewer.open("memories", q="invoice", offset=50)
    expect(viewer.main.locator(".note")).to_contain_text("These are the best 100")
    viewer.open("sessions", q="invoice", source="gemini")
    expect(viewer.rows).to_have_text([re.compile("Rename the helper")])

    viewer.api.post("/forget", sessionId="s1")
    viewer.open("audit", operation="forg")
    counts = viewer.main.locator(".rows .audit-ids").all_text_contents()
    assert sum(int(text.split()[0]) for text in counts) >= 111


def test_forgotten_text_leaves_an_open_search_an_entity_and_a_title(viewer):
    step = viewer.api.run_command("deploy zanzibar")["observationId"]
    viewer.api.run_command("ls")
    viewer.open("memories", q="zanzibar")
    expect(viewer.rows).to_have_count(1)
    viewer.api.post("/forget", ids=[step])
    expect(viewer.main).not_to_contain_text("deploy")

    for view, record in (("entities", "Billing"), ("audit", None), ("context", None)):
        viewer.api.remember("[[Billing]] has an owner", project="shop")
        secret = viewer.api.remember("[[Billing]] hides a surcharge", project="shop")
        viewer.open(view, record)
        expect(viewer.main).to_contain_text("surcharge")
        viewer.main.locator(".live, .list").first.hover()
        viewer.api.post("/forget", memoryId=secret["id"])
        expect(viewer.main).not_to_contain_text("surcharge")


def test_a_search_by_meaning_closes_an_unrelated_record_and_follows_a_forget(
    start_server, open_tab
):
    with closing(FakeEmbeddings()) as model:
        server = start_server(**model.as_openai)
        wanted, other = server.remember("car"), server.remember("Prices are in cents")
        eventually(lambda: server.get("/health")["search"]["embedded"] == 2)
        viewer = open_tab(f"{server.url}/viewer")
        viewer.open("dashboard")
        expect(viewer.main).to_contain_text("2 of 2 records embedded")

        viewer.open("memories", other["id"])
        viewer.page.get_by_role("searchbox").fill("automobile")
        expect(viewer.detail.locator(".explanation")).to_contain_text("Similar meaning")
        expect(viewer.detail.locator(".prose")).to_have_text("car")

        viewer.submit("Edit", content="my car")
        viewer.page.get_by_role("searchbox").fill("automobile")
        expect(viewer.rows.first).to_contain_text(re.compile("my car.*similar meaning"))
        server.post(
            "/forget", memoryId=server.get(f"/memories/{wanted['id']}")["memory"]["supersededBy"]
        )
        expect(viewer.main).not_to_contain_text("my car")


def test_links_to_a_step_hold_its_id(viewer):
    first, _, third = (viewer.api.run_command(f"echo {n}")["observationId"] for n in range(3))
    viewer.context.grant_permissions(["clipboard-read", "clipboard-write"])
    viewer.open("replay", "s1", step=3)
    expect(viewer.detail.locator(".typed")).to_have_text("echo 2")
    viewer.press("Copy link")
    copied = viewer.page.evaluate("navigator.clipboard.readText()")
    assert copied.endswith(f"#/replay/s1?at={third}")

    viewer.api.post("/forget", ids=[first])
    expect(viewer.page.locator(".counter")).to_have_text("2 / 2")
    expect(viewer.detail.locator(".typed")).to_have_text("echo 2")
    for view in ("timeline", "replay"):
        viewer.open(view, "s1", at=first)
        expect(viewer.main).to_contain_text("The step that this link leads to was forgotten")
        expect(viewer.main).to_contain_text("echo 1")


@pytest.mark.skipif(sys.platform == "win32", reason="The commands are run by a POSIX shell")
def test_the_page_is_true_to_a_server_that_is_new_quiet_or_frozen(start_server, open_tab):
    server = start_server(AGENTMEMORY_INJECT_CONTEXT="false", PATH=os.defpath)
    viewer = open_tab(f"{server.url}/viewer")
    viewer.open("context")
    expect(viewer.main).to_contain_text("No session is given this")
    setup = viewer.main.locator(".command code").first.text_content()
    bare = {"PATH": os.defpath, "HOME": os.environ["HOME"]}
    helped = subprocess.run(
        ["sh", "-c", f"{setup} --help"], env=bare, capture_output=True, check=True
    )
    assert b"setup" in helped.stdout

    viewer.page.clock.install()
    viewer.open("dashboard")
    viewer.page.reload()
    expect(viewer.page.locator(".connection")).to_have_text("Live")
    worker = server.worker
    worker.suspend()
    try:
        viewer.page.clock.run_for(20_000)
        expect(viewer.page.locator(".connection")).to_have_text("Not answering")
        expect(viewer.page.locator(".statuses")).to_be_hidden()
    finally:
        worker.resume()
    viewer.page.clock.run_for(5000)
    expect(viewer.page.locator(".connection")).to_have_text("Live")
    expect(viewer.page.locator(".statuses")).to_be_visible()


def test_a_short_lived_fact_is_listed_on_top_at_its_time_and_zoomed_to(viewer):
    starts = {"8080": "2020-01-01", "8081": "2022-01-01T10:00:00Z", "9090": "2022-01-01T10:00:30Z"}
    for value, start in starts.items():
        viewer.api.post("/facts", subject="api", predicate="port", object=value, validFrom=start)
    viewer.open("facts")
    viewer.main.get_by_label("As of").fill("2022-01-01")
    viewer.main.get_by_label("Time").first.fill("10:00:15")
    expect(viewer.main.locator("tr", has_text="held then")).to_contain_text("8081")

    viewer.press("8081")  # A click fails if another bar lies over it.
    expect(viewer.page.get_by_role("button", name="Fit")).to_be_enabled()
    assert viewer.main.locator(".period.holds").bounding_box()["width"] > 200


def test_under_all_projects_a_change_stays_in_its_own_project(viewer):
    api = viewer.api
    api.post("/facts", subject="api", predicate="port", object="8080", project="shop")
    viewer.open("facts")
    viewer.submit("Change…", object="9090")
    assert [each["object"] for each in api.get("/facts", project="shop")["facts"]] == ["9090"]
    viewer.press("New fact")
    viewer.type_in(subject="api", predicate="port", object="1")
    viewer.press("Save")
    expect(viewer.dialog).to_contain_text("It is 9090 in shop, and that would stay current")
    viewer.type_in(project="shop")
    viewer.finish("Save beside it")
    expect(viewer.main.locator("tr", has_text="holds")).to_contain_text("port 1")
    viewer.main.get_by_role("button", name="Forget…").first.click()
    viewer.finish("Forget")
    expect(viewer.main.locator("tr", has_text="holds")).to_contain_text("port 9090")

    viewer.open("slots")
    viewer.submit("New slot", "Create", label="deploy", content="Own", project="shop")
    viewer.press("New slot")
    viewer.type_in(label="deploy", content="Shared")
    viewer.press("Create")
    viewer.finish("Create anyway")
    expect(viewer.detail).to_contain_text("Every project but shop")
    viewer.rows.filter(has_text="Own").click()
    expect(viewer.detail).to_contain_text("Saves to shop")
    viewer.submit("Delete…", "Delete")
    assert api.get("/slot", label="deploy", project="shop")["slot"]["content"] == "Shared"


def test_every_entity_and_every_open_action_is_listed(viewer):
    viewer.api.remember(" ".join(f"[[Topic {number}]]" for number in range(15)))
    viewer.api.remember(" ".join(f"[[Theme {number}]]" for number in range(15)))
    viewer.open("entities")
    expect(viewer.main.locator(".brief li")).to_have_count(30)
    viewer.page.keyboard.press("/")
    viewer.page.keyboard.type("eme 14")
    expect(viewer.main.locator(".brief li")).to_have_count(1)

    busy = viewer.api.post("/actions", title="Migrate", status="active")["action"]["id"]
    for link in ("gated_by", "conflicts_with"):
        viewer.api.post("/actions", title=link, edges=[{"type": link, "targetActionId": busy}])
    viewer.open("actions")
    expect(viewer.rows.locator(".row-text")).to_have_text(["Waits for: Migrate"] * 2)


def test_keys_do_what_the_help_says(viewer):
    keys = viewer.page.keyboard
    viewer.api.run_command("ls", timestamp="2020-03-01T23:59:00Z")
    viewer.api.run_command("make", "Exit code 2\nError: no", timestamp="2020-03-02T00:01:00Z")
    viewer.open("replay", "s1")
    expect(viewer.rows.locator(".row-aside")).to_contain_text(["1 Mar 2020", "2 Mar 2020"])
    viewer.page.get_by_label("Speed").focus()
    keys.press("Escape"), keys.press("Shift+E")
    expect(viewer.detail.locator(".typed")).to_have_text("make")

    keys.press("/"), keys.type("make"), keys.press("Escape")
    expect(viewer.rows).to_have_count(1)
    viewer.page.set_viewport_size({"width": 375, "height": 700})
    viewer.rows.click()
    expect(viewer.rows).to_be_hidden()
    keys.press("Escape")
    expect(viewer.rows).to_be_visible()
    expect(viewer.page.get_by_role("searchbox")).to_have_value("make")
