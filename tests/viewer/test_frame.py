"""What holds on every tab: sign-in, live changes, the four states, URLs, keys and markup."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.browser import TenantApi
from tests.support.every_kind import MARKUP, store_every_kind
from tests.support.proxy import PREFIX, Proxy

SECRET = "made-up/sécret+4711&more"
DENY_STORAGE = """for (const name of ["localStorage", "sessionStorage"])
  Object.defineProperty(window, name, { get() { throw new DOMException("denied"); } });"""


@pytest.fixture
def proxied(shared_server, open_tab):
    with closing(Proxy(shared_server.url)) as proxy, closing(TenantApi(shared_server.url)) as api:
        yield proxy, open_tab(f"{proxy.url}/?tenant_id={api.tenant}", api)


def every_view(viewer):
    """Visit each view in the navigation and each of its tabs, yielding its name."""
    links = viewer.page.locator(".nav a")
    for position in range(links.count()):
        if not links.first.is_visible():
            viewer.press("Menu")
        links.nth(position).click()
        expect(links.nth(position)).to_have_attribute("aria-current", "page")
        tabs = viewer.page.locator("main > .tabs a")
        for tab in range(max(tabs.count(), 1)):
            if tab:
                tabs.nth(tab).click()
                expect(tabs.nth(tab)).to_have_attribute("aria-current", "page")
            viewer.settle()
            yield viewer.main.get_attribute("data-view")


def test_a_secret_is_asked_for_and_needs_no_cookie_or_storage(start_server, open_tab, data_home):
    data_home.mkdir()
    (data_home / ".env").write_text(f"AGENTMEMORY_SECRET={SECRET}", encoding="utf-8")
    server = start_server()
    server.http.headers = {"Authorization": f"Bearer {SECRET}".encode()}
    server.remember("Prices are in cents")
    viewer = open_tab(f"{server.url}/agentmemory/viewer")
    page = viewer.page

    def unlock(secret):
        page.get_by_label("Secret").fill(secret)
        viewer.press("Unlock")

    page.goto(f"{viewer.url}#/memories")
    unlock("wrong")
    expect(page.get_by_role("alert")).to_contain_text("did not accept")
    unlock(SECRET)
    expect(viewer.rows).to_contain_text("Prices are in cents")
    page.reload()
    expect(page.locator(".connection")).to_have_text("Live")
    assert SECRET not in page.content()
    assert not viewer.context.cookies()
    assert page.evaluate("localStorage.length") == 0

    page.add_init_script(DENY_STORAGE)
    viewer.press("Lock")
    page.reload()
    expect(page.get_by_role("heading", name="This memory is locked")).to_be_visible()
    token = server.post("/tokens", tenant="default")
    unlock(token["token"])
    expect(page.locator(".connection")).to_have_text("Live")
    server.post("/tokens/revoke", id=token["token"])
    expect(page.get_by_role("heading", name="This memory is locked")).to_be_visible()
    assert "Prices are in cents" not in page.content()


def test_new_rows_wait_and_nothing_moves_or_blanks(viewer):
    doomed = viewer.api.remember("Old and wrong")
    kept = viewer.api.remember("Being read")
    viewer.open("memories", kept["id"])
    row, text = viewer.rows.first.element_handle(), viewer.detail.locator(".prose").element_handle()
    place = row.bounding_box()

    viewer.api.remember("Just learned")
    viewer.api.post("/forget", memoryId=doomed["id"])
    expect(viewer.page.get_by_role("button", name="1 new")).to_be_visible()
    expect(viewer.rows).to_have_count(1)
    assert row.bounding_box() == place
    assert text.is_visible()

    viewer.page.get_by_role("button", name="1 new").click()
    expect(viewer.rows).to_contain_text(["Just learned", "Being read"])
    viewer.api.post("/forget", memoryId=kept["id"])
    expect(viewer.detail).to_contain_text("Not found")


def test_behind_a_proxy_a_reconnect_fills_the_gap(proxied):
    proxy, viewer = proxied
    viewer.api.run_command("echo before")
    viewer.open("timeline")
    expect(viewer.page.locator(".step")).to_have_count(1)

    proxy.go_down()
    expect(viewer.page.locator(".connection")).to_have_text("Not answering")
    viewer.api.run_command("echo meanwhile")
    expect(viewer.page.locator(".step")).to_have_count(1)
    proxy.is_up = True
    expect(viewer.page.locator(".connection")).to_have_text("Live")
    expect(viewer.page.locator(".step")).to_contain_text(["before", "meanwhile"])
    assert all(path.startswith(PREFIX) for path in proxy.paths)
    assert any("/stream/" in path and "since=" in path for path in proxy.paths)


def test_loading_failed_and_empty_differ_on_every_view(viewer):
    viewer.open("dashboard")
    held = []
    viewer.page.route("**/agentmemory/memories?*", lambda route: held.append(route))
    viewer.page.get_by_role("link", name="Memories").click()
    expect(viewer.page.get_by_role("progressbar")).to_be_visible()
    for route in held:
        route.continue_()
    viewer.page.unroute_all()

    broken = {"status": 500, "json": {"error": "The disk is full."}}
    viewer.page.route(re.compile("/agentmemory/(?!livez)"), lambda route: route.fulfill(**broken))
    for view in every_view(viewer):
        expect(viewer.main.locator(".failed").first, view).to_contain_text("The disk is full.")
        expect(viewer.main.locator(".empty"), view).to_have_count(0)

    viewer.open("memories")
    viewer.page.unroute_all()
    viewer.press("Try again")
    expect(viewer.main.locator(".empty")).to_contain_text("No saved memories yet")


def test_keys_urls_projects_and_themes(viewer):
    page = viewer.page
    older = viewer.api.remember("Older", project="shop")
    viewer.api.remember("Newer", project="shop")
    viewer.open("memories")
    expect(viewer.rows).to_have_count(2)
    viewer.api.remember("A draft", project="a/b & c?")
    page.get_by_label("Project").select_option("a/b & c?")
    expect(viewer.rows).to_have_text([re.compile("A draft")])
    page.go_back()
    expect(viewer.rows).to_have_count(3)

    page.get_by_label("Project").select_option("shop")
    expect(viewer.rows).to_have_count(2)
    viewer.main.focus()
    page.keyboard.press("j")
    assert page.url.endswith(f"#/memories/{older['id']}?project=shop")
    page.reload()
    expect(viewer.detail).to_contain_text("Older")
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.press("Escape")
    page.keyboard.press("[")
    expect(page.get_by_role("heading", level=1)).to_have_text("Playbook")

    body = page.locator("body")
    page.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", "rgb(23, 24, 28)")
    viewer.press("Theme: system")
    page.reload()
    expect(body).to_have_css("background-color", "rgb(255, 255, 255)")


def test_markup_in_every_field_shows_as_text_and_fits_a_phone(make_api, start_server, open_tab):
    api = make_api()
    records = store_every_kind(api)
    # These two screens list only what is in force.
    api.remember(f"Never run npm install, because of {MARKUP}")
    api.post("/decisions", title=MARKUP, rationale=MARKUP)
    api.close()
    viewer = open_tab(f"{start_server().url}/viewer", viewport={"width": 375, "height": 700})
    page, showing = viewer.page, set()

    def check(name):
        viewer.settle()
        page.locator("details").evaluate_all("all => all.forEach(each => { each.open = true; })")
        page.evaluate("new Promise(requestAnimationFrame)")
        viewer.settle()
        state = viewer.main.evaluate(
            """main => ({
              text: main.textContent,
              failed: main.querySelector(".failed")?.textContent ?? null,
              ran: Boolean(window.hit || document.querySelector("img")),
              overflow: Math.max(...[...document.querySelectorAll("body, main, .rows, .detail")]
                .map(each => each.scrollWidth - each.clientWidth)),
            })"""
        )
        if MARKUP in state.pop("text"):
            showing.add(name)
        assert state == {"failed": None, "ran": False, "overflow": 0}, page.url

    viewer.open("dashboard", project=MARKUP)
    views = set()
    for view in every_view(viewer):
        views.add(view)
        check(view)
        if viewer.rows.count() and viewer.rows.first.is_visible():
            viewer.rows.first.click()
            expect(viewer.detail).to_be_visible()
            check(view)
    assert len(views) >= 25
    assert showing == views

    for record in records:
        viewer.open("record", record.id)
        check(record.kind)
    assert showing >= {record.kind for record in records if record.portable}
    for view, record, params in (
        ("sessions", f"session{MARKUP}", {"tab": "told"}),
        ("sessions", f"session{MARKUP}", {"tab": "observations"}),
        ("memories", None, {"q": MARKUP}),
    ):
        showing.clear()
        viewer.open(view, record, **params)
        check(view)
        assert showing
