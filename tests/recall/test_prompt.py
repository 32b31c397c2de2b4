"""Which saved records a prompt draws."""

import pytest

from tests.support.hook import AgentSession

SHOP = "/code/shop"
LOGS = "Logs are shipped to Grafana by the collector, which batches them and retries on a timeout"


@pytest.fixture
def session(api):
    return AgentSession(api, SHOP)


def test_a_later_prompt_draws_a_record_that_bears_on_it_and_a_remark_does_not(api, session):
    api.remember(LOGS, project="shop")
    assert session.prompt("Add gift cards to the checkout") == ""
    assert session.prompt("yeah please ship them") == ""
    assert LOGS in session.prompt("why do no logs reach Grafana?")


def test_a_long_prompt_does_not_draw_a_record_by_a_few_chance_words(api, session):
    topics = " ".join(f"step{number}" for number in range(40))
    api.remember(f"{LOGS}. {topics.replace('step', 'host')}", project="shop")
    for number in range(30):
        api.remember(f"Service{number} listens on port{number}", project="shop")
    assert (
        session.prompt(f"Import orders in batches, with retries, a timeout, logs. {topics}") == ""
    )


@pytest.mark.parametrize(("agent", "is_told"), [("claude-code", False), ("codex", True)])
def test_claude_codes_own_memory_is_told_only_to_other_agents(api, agent, is_told):
    api.remember(LOGS, project="shop", source="Claude Code's memory, logs.md")
    event = {"hookType": "prompt_submit", "sessionId": "s1", "project": "shop", "source": agent}
    data = {"prompt": "why do no logs reach Grafana?"}
    assert (LOGS in api.post("/hook", **event, data=data, contextLimit=5000)["context"]) == is_told


def test_the_commands_in_use_are_left_to_the_playbook(api, session):
    for name in "abc":
        earlier = AgentSession(api, SHOP, name)
        earlier.run("pytest", "3 passed in 0.1s")
        earlier.end()
    api.post("/consolidate", project="shop")
    [commands] = api.get("/procedural", project="shop")["procedural"]
    assert "pytest" in session.start()
    assert session.prompt(commands["name"]) == ""


def test_a_note_in_the_inbox_and_extracted_prose_are_not_told(api, session):
    api.post("/inbox", text=LOGS, project="shop")
    api.post("/extract", text=f"{LOGS} of 30 seconds.", project="shop")
    session.prompt("Add gift cards to the checkout")
    assert session.prompt("why do no logs reach Grafana?") == ""
