import pytest

from agentmemory.advice.fixes.hint import hint_for
from agentmemory.capture.records import Observation
from tests.support.agent_work import Agent

NO_UPSTREAM = "Exit code 128\nfatal: The current branch {} has no upstream branch."
NO_DATABASE = "E   OperationalError: connection refused on port 5432"


def hint(api, observation_id):
    api.run_jobs()
    call = api.workspace.system_call("hint")
    found = hint_for(call, call.records.require(Observation, observation_id))
    return found and found.text


def fixes(api):
    api.run_jobs()
    return api.get("/fixes")["fixes"]


def start_database(agent, *, helps=True):
    failure = agent.fails("pytest", NO_DATABASE)
    agent.runs("cat compose.yml")
    agent.runs("docker compose up -d db")
    agent.runs("pytest", "9 passed") if helps else agent.fails("pytest", NO_DATABASE)
    return failure


def test_a_failure_met_before_brings_its_fix_for_todays_branch(api):
    first = Agent(api)
    assert hint(api, first.fails("git push", NO_UPSTREAM.format("fix-1"))) is None
    first.runs("git push --set-upstream origin fix-1 2>&1")
    again = Agent(api, "s2").fails("git add . && git push", NO_UPSTREAM.format("team/cart"))
    assert "ran `git push --set-upstream origin team/cart`" in hint(api, again)


def test_no_match_no_hint(api):
    start_database(Agent(api))
    other = Agent(api, "s2")
    assert hint(api, other.fails("pytest", "E   KeyError: 'x'")) is None
    assert hint(api, other.runs("cat log", NO_DATABASE)) is None
    assert hint(api, Agent(api, "s3", "blog").fails("pytest", NO_DATABASE)) is None


def test_confidence_rises_when_a_fix_works_and_falls_when_it_does_not(api):
    seen = []
    for number, helps in enumerate([True, True, False, False, False]):
        agent = Agent(api, f"s{number}")
        start_database(agent, helps=helps)
        agent.ends()  # Learning from a session a second time must count nothing twice.
        (fix,) = fixes(api)
        seen.append(fix["confidence"])
    assert seen == [0.67, 0.75, 0.6, 0.5, 0.43]
    assert hint(api, Agent(api, "last").fails("pytest", NO_DATABASE)) is None


def test_each_error_gets_only_the_steps_that_cleared_it(api):
    agent = Agent(api)
    agent.fails("npm test", "Error: PORT is not set")
    agent.edits("wrong.js")
    agent.fails("npm test", "Error: PORT is not set")
    agent.edits("config.js", "port: 0")
    agent.fails("npm test", "Error: Cannot find module 'zod'")
    agent.runs("npm install zod")
    assert fixes(api) == []
    agent.runs("npm test")
    steps = {
        fix["error"]: [s.get("file") or s["command"] for s in fix["steps"]] for fix in fixes(api)
    }
    assert steps == {
        "Error: PORT is not set": ["config.js"],
        "Error: Cannot find module 'zod'": ["npm install zod"],
    }


def test_running_it_another_way_is_a_fix(api):
    agent = Agent(api)
    agent.fails("pytest", "ModuleNotFoundError: No module named 'shop'")
    agent.runs("uv run pytest | tail -3", "9 passed")
    assert fixes(api)[0]["steps"][0]["command"] == "uv run pytest"


@pytest.mark.parametrize("edits", [0, 6])
def test_a_plain_retry_or_a_long_detour_teaches_nothing(api, edits):
    agent = Agent(api)
    agent.fails("pytest", NO_DATABASE)
    for number in range(edits):
        agent.edits(f"{number}.py")
    agent.runs("pytest 2>&1 | tail", "9 passed")
    assert fixes(api) == []


def test_a_fix_follows_its_project_through_a_rename(api):
    start_database(Agent(api))
    api.run_jobs()
    api.post("/projects/rename", source="shop", target="store")
    assert "docker compose up" in hint(api, start_database(Agent(api, "s2", "store")))
    assert [fix["confidence"] for fix in fixes(api)] == [0.75]


def test_a_deleted_fix_is_not_learned_again(api):
    start_database(Agent(api))
    api.delete(f"/fixes/{fixes(api)[0]['id']}")
    assert hint(api, start_database(Agent(api, "s2"))) is None
    api.delete("/fixes/fix_unknown", expect=404)
