"""The viewer in real Chromium. Import the fixtures that a test folder needs in its conftest."""

import os
import shutil
import uuid
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from urllib.parse import quote, urlencode, urlsplit

import httpx2
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.api import Api
from tests.support.needs import need
from tests.support.server import ServerProcess

_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
_OFFLINE = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
_PATIENCE_MS = 60_000

expect.set_options(timeout=_PATIENCE_MS)


def launch_chromium(playwright):
    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)
    need(program, "Chromium is not on PATH, and CHROMIUM does not name it")
    return playwright.chromium.launch(executable_path=program, args=_OFFLINE)


class TenantApi(Api):
    """A memory of its own on a shared server."""

    def __init__(self, url):
        self.tenant = f"t{uuid.uuid4().hex[:12]}"
        headers = {"X-AgentMemory-Tenant": self.tenant}
        self.http = httpx2.Client(base_url=url, headers=headers, timeout=120, trust_env=False)
        self.time = datetime.now(UTC) - timedelta(minutes=20)
        # Only a write that stores something makes the tenant.
        self.post("/projects/configure", project="shop", capture=True)

    def now(self):
        """Events get times that are well apart, so that their order is never in doubt."""
        self.advance(seconds=2)
        return self.time

    def advance(self, **duration):
        self.time += timedelta(**duration)

    def close(self):
        self.http.close()


class Viewer:
    """A browser tab. Script errors, policy violations and outside requests end up in `faults`."""

    def __init__(self, browser, url, api=None, **options):
        self.url, self.api, self.faults = url, api, []
        options = {"viewport": {"width": 1280, "height": 800}, "locale": "en-GB", **options}
        self.context = browser.new_context(timezone_id="UTC", **options)
        self.context.set_default_timeout(_PATIENCE_MS)
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: self.faults.append(error.stack or error.message))
        self.page.on("console", self._note_console)
        self.page.on("request", self._note_request)
        self.main = self.page.locator("main")
        self.rows = self.page.locator(".panes > .list .row")
        self.detail = self.page.locator(".detail")
        self.dialog = self.page.get_by_role("dialog")

    def open(self, view, record=None, **params):
        """Show a view, once it is live and has loaded."""
        path = "/".join(quote(part, safe="") for part in (view, record) if part)
        self.page.goto(f"{self.url}#/{path}?{urlencode(params)}".rstrip("?"))
        expect(self.page.locator(".connection")).to_have_text("Live")
        self.settle()

    def settle(self):
        expect(self.page.locator(".loading, [aria-busy=true]")).to_have_count(0)

    def press(self, label):
        """Press a button: the open dialog's, if there is one."""
        place = self.page.locator("dialog, body:not(:has(dialog))")
        place.get_by_role("button", name=label, exact=True).click()

    def type_in(self, **values):
        """Set fields of the open dialog by name."""
        for name, value in values.items():
            control = self.dialog.locator(f"[name={name}]")
            if control.evaluate("control => control.matches('select')"):
                control.select_option(value)
            else:
                control.fill(value)

    def submit(self, opener, action="Save", **values):
        """Open a form, fill it in, and see it accepted."""
        self.press(opener)
        self.type_in(**values)
        self.finish(action)

    def finish(self, action="Save"):
        self.press(action)
        expect(self.dialog).to_have_count(0)
        self.settle()

    def undo(self):
        offer = self.page.locator(".toast").get_by_role("button", name="Undo").last.element_handle()
        offer.click()
        offer.wait_for_element_state("hidden")

    def _note_console(self, message):
        # The browser logs each refused or failed request, which tests cause on purpose.
        expected = ("Failed to load resource", "WebSocket connection")
        if message.type == "error" and not message.text.startswith(expected):
            self.faults.append(message.text)

    def _note_request(self, request):
        if urlsplit(request.url).netloc != urlsplit(self.url).netloc:
            self.faults.append(f"A request left the page's origin: {request.url}")

    def close(self):
        self.context.close()
        assert not self.faults


# Not for the whole session: Playwright's event loop would stay in the way of asyncio tests.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright, closing(launch_chromium(playwright)) as chromium:
        yield chromium


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory, isolated_environment):
    with closing(ServerProcess(tmp_path_factory.mktemp("viewer"), {})) as server:
        yield server


@pytest.fixture
def open_tab(browser):
    """Open a tab for any viewer URL, with Playwright's context options as keywords."""
    with ExitStack() as stack:
        yield lambda url, api=None, **options: stack.enter_context(
            closing(Viewer(browser, url, api, **options))
        )


@pytest.fixture
def viewer(open_tab, shared_server):
    """A tab on an empty memory. Fill it through `viewer.api`, then call `viewer.open(view)`."""
    with closing(TenantApi(shared_server.url)) as api:
        yield open_tab(f"{shared_server.url}/viewer?tenant_id={api.tenant}", api)
