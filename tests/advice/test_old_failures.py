import pytest

from tests.advice.test_fixes import hint
from tests.support.agent_work import Agent


def red(*tests):
    lines = [f"FAILED tests/test_tax.py::{name} - assert 1 == 2" for name in tests]
    return "\n".join([*lines, f"{len(tests)} failed, 3 passed in 0.1s"])


def session(api, name, *steps):
    agent = Agent(api, name)
    for verb, *arguments in steps:
        getattr(agent, verb)(*arguments)
    agent.ends()
    api.advance(days=1)


FAILS = ("fails", "pytest", red("test_vat"))


def test_a_test_that_earlier_sessions_left_failing(api):
    session(api, "s1", FAILS)
    session(api, "s2", ("edits", "cart.py"), FAILS)
    agent = Agent(api, "s3")
    agent.edits("cart.py")
    told = hint(api, agent.fails("pytest", red("test_cart", "test_vat")))
    assert "“tests/test_tax.py::test_vat” was already failing" in told
    assert "in 2 earlier sessions, since 2026-03-02" in told
    assert "1 of the 2 failed tests" in told
    assert hint(api, agent.fails("pytest", red("test_cart"))) is None


def test_not_if_it_may_have_been_mended_since(api):
    session(api, "s1", FAILS, ("edits", "tax.py"))
    assert hint(api, Agent(api, "s2").fails(*FAILS[1:])) is None


def test_not_if_the_check_passed_in_between(api):
    session(api, "s1", FAILS)
    session(api, "s2", ("runs", "pytest"))
    assert hint(api, Agent(api, "s3").fails(*FAILS[1:])) is None


def test_not_if_this_session_saw_it_pass(api):
    session(api, "s1", FAILS)
    agent = Agent(api, "s2")
    agent.runs("pytest")
    agent.edits("tax.py")
    assert hint(api, agent.fails(*FAILS[1:])) is None


def test_the_same_fault_in_another_file_is_new(api):
    fault = "{}:3: error: Missing return statement\nFound 1 error in 1 file"
    session(api, "s1", ("fails", "mypy", fault.format("tax.py")))
    agent = Agent(api, "s2")
    assert hint(api, agent.fails("mypy", fault.format("cart.py"))) is None
    assert "already failing" in hint(api, agent.fails("mypy", fault.format("tax.py")))


@pytest.mark.parametrize("then", ["sed -i s/1/2/ tax.py", "git pull", "pytest tests/test_tax.py"])
def test_not_if_a_command_may_have_mended_it_or_showed_it_passing(api, then):
    session(api, "s1", FAILS, ("runs", then))
    assert hint(api, Agent(api, "s2").fails(*FAILS[1:])) is None


def test_not_if_the_same_part_of_the_suite_passed_in_between(api):
    fails = ("fails", "pytest tests/", red("test_vat"))
    session(api, "s1", fails)
    session(api, "s2", ("runs", "pytest -q tests/"))
    assert hint(api, Agent(api, "s3").fails(*fails[1:])) is None
