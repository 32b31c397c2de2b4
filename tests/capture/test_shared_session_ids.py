"""Events that would double a session's prompts, or mix two agents' or projects' work."""

import pytest

from agentmemory.common.clock import to_iso
from tests.support import transcripts as made
from tests.support.agent_work import Agent


def prompts(api, **where):
    stored = api.get("/observations", order="oldest", **where)["observations"]
    return [each["userPrompt"] for each in stored if "userPrompt" in each]


def cursor_session_ends(api, *said):
    """As Node's session-end hook does it."""
    api.advance(minutes=1)
    for prompt in said:
        api.observe({"prompt": prompt}, hook="prompt_submit", timestamp=to_iso(api.now()))
    api.advance(seconds=1)
    api.post("/session/end", sessionId="s1")


@pytest.mark.parametrize("said", [["Fix the cart"], ["Fix the cart", "yes", "yes", "Push " * 3000]])
def test_prompts_sent_again_at_the_end_are_not_doubled(api, said):
    for prompt in said:
        Agent(api).asked(prompt)
    for _ in range(2):
        cursor_session_ends(api, *(prompt[:8000] for prompt in said))
    assert prompts(api) == [prompt.strip() for prompt in said]
    assert api.get("/sessions")["sessions"][0]["observationCount"] == len(said)


def test_a_prompt_that_only_the_end_brings_is_kept(api):
    Agent(api).asked("Fix the cart")
    cursor_session_ends(api, "Fix the cart", "Now push")
    assert prompts(api) == ["Fix the cart", "Now push"]


def test_a_prompt_typed_again_is_kept(api):
    agent = Agent(api)
    for prompt in ("Fix the cart", "go on", "go on"):
        agent.asked(prompt)
        agent.ends()
    assert prompts(api) == ["Fix the cart", "go on", "go on"]


@pytest.mark.parametrize("whole", [True, False])
def test_a_forgotten_prompt_is_not_revived_at_the_end(api, whole):
    first = Agent(api).asked("My neighbour is called Wombat")
    Agent(api).asked("Fix the cart")
    api.post("/forget", sessionId="s1", **({} if whole else {"observationIds": [first]}))
    cursor_session_ends(api, "My neighbour is called Wombat", "Fix the cart")
    assert prompts(api) == ([] if whole else ["Fix the cart"])
    assert "Wombat" not in str(api.get("/export"))


def test_an_isolated_agent_cannot_write_into_anothers_session(make_api):
    api = make_api(AGENT_ID="a", AGENTMEMORY_AGENT_SCOPE="isolated")
    Agent(api).asked("Fix the cart")
    before = api.get("/sessions")
    shared = {"sessionId": "s1", "project": "shop", "agentId": "b", "expect": 409}
    for route in ("/observe", "/hook"):
        reply = api.post(route, hookType="prompt_submit", data={"prompt": "Mine"}, **shared)
        assert "another agent" in reply["error"]
    api.post("/agent/observe", text="Mine", **shared)
    assert api.get("/sessions") == before


def test_one_id_under_two_projects_is_two_sessions(api):
    shop, blog = Agent(api), Agent(api, project="blog")
    shop.asked("Fix the cart total")
    blog.asked("Add a feed of posts")
    blog.edits("feed.py")
    shop.edits("cart.py")
    api.post("/agent/observe", sessionId="s1", project="blog", text="Chose Atom", type="decision")
    shop.ends()
    sessions = {each["project"]: each for each in api.get("/sessions")["sessions"]}
    assert {
        project: (each["status"], each["observationCount"], each["summary"]["filesModified"])
        for project, each in sessions.items()
    } == {"shop": ("completed", 2, ["cart.py"]), "blog": ("completed", 3, ["feed.py"])}
    assert "feed" not in api.post("/context", project="shop")["context"]
    api.post("/forget", project="shop")
    assert prompts(api) == ["Add a feed of posts"]


@pytest.mark.parametrize("named", [{"sessionId": "s1"}, {"ids": ["s1"]}])
def test_forgetting_an_id_reaches_every_project(api, named):
    Agent(api).asked("Fix the cart total")
    Agent(api, project="blog").asked("Add a feed of posts")
    api.post("/forget", **named)
    assert prompts(api) == api.get("/sessions")["sessions"] == []


def test_an_import_knows_what_went_to_the_other_project(api, user_home):
    lines = [made.claude_line(1, "user", "Fix the cart"), made.claude_line(2, "user", "Add a feed")]
    Agent(api, "claude-1").asked("Fix the cart")
    Agent(api, "claude-1", "blog").asked("Add a feed")
    path = made.write_lines(user_home / ".claude/projects/p/s.jsonl", lines)
    assert api.post("/replay/import-jsonl", path=str(path))["observations"] == 0


def test_an_event_that_names_no_agent_stays_its_agents_in_a_further_project(make_api):
    api = make_api(AGENT_ID="b", AGENTMEMORY_AGENT_SCOPE="isolated")
    api.post("/session/start", sessionId="s1", project="shop", agentId="a")
    Agent(api, project="blog").asked("Add a feed")
    Agent(api, project="blog").asked("Make it Atom")
    assert prompts(api) == api.get("/sessions")["sessions"] == []
    assert prompts(api, agentId="a") == ["Add a feed", "Make it Atom"]
    assert len(api.get("/sessions", agentId="a")["sessions"]) == 2


def test_a_further_project_belongs_to_the_agent_that_its_event_names(api):
    for agent, project in (("a", "shop"), ("b", "blog")):
        api.observe({"prompt": "Go"}, hook="prompt_submit", project=project, agentId=agent)
    sessions = api.get("/sessions")["sessions"]
    assert {each["project"]: each["agentId"] for each in sessions} == {"shop": "a", "blog": "b"}
