from playwright.sync_api import expect

from tests.support.hook import AgentSession
from tests.support.needs import eventually


def test_the_dashboard_shows_what_was_told_and_what_came_of_it(viewer):
    session = AgentSession(viewer.api, "/code/shop")
    session.run("ls")
    viewer.open("dashboard")
    card = viewer.page.locator(".worth")
    expect(card).to_contain_text("Nothing in the last 30 days")

    viewer.api.remember("Never run npm install", project="shop")
    for command in ("npm install", "npm install left-pad", "npm install left-pad"):
        session.tries("Bash", command=command)
    viewer.api.post("/session/end", sessionId="s1")
    eventually(lambda: viewer.api.get("/injections/summary")["kinds"][0]["judged"] == 2)
    viewer.page.reload()

    expect(card.locator(".tile")).to_contain_text("Calls stopped")
    expect(card).to_contain_text("In 1 of 2, the call was not repeated")

    card.locator(".tile").click()
    expect(viewer.rows.locator(".badge.warn")).to_have_text("not followed")
    expect(viewer.rows.locator(".badge.ok")).to_have_text("followed")
    expect(viewer.detail.locator(".note-text")).to_contain_text("Never run npm install")
