"""What advice cost, and whether the agent then did what it suggested."""

import pytest

from agentmemory.recall.hook import briefing
from agentmemory.recall.hook.wording import Advice
from tests.support.commands import cli  # noqa: F401
from tests.support.hook import AgentSession

SHOP = "/code/shop"
NO_PYTHON = "Exit code 127\nbash: python: command not found"


def kinds(api, **fields):
    return {row["kind"]: row for row in api.get("/injections/summary", **fields)["kinds"]}


def score(api, kind):
    row = kinds(api)[kind]
    return row["count"], row["judged"], row["followed"]


def test_a_cure_counts_as_followed_only_where_it_was_tried(api):
    for name, next_command in (("a", "python3 x.py"), ("b", "python3 x.py"), ("c", "ls")):
        session = AgentSession(api, SHOP, name)
        assert bool(session.run("python x.py", NO_PYTHON, failed=True)) == (name != "a")
        session.run(next_command, "done")
        session.end()
    assert score(api, "failure") == (2, 2, 1)


def test_a_stop_counts_unless_the_call_is_made_again(api):
    api.remember("Never run npm install", project="shop")
    for name, next_command in (("a", "pnpm install"), ("b", "npm install")):
        session = AgentSession(api, SHOP, name)
        session.tries("Bash", command="npm install")
        assert session.tries("Bash", command=next_command) == ""
        session.run(next_command)
        session.end()
    AgentSession(api, SHOP, "still-at-work").tries("Bash", command="npm install")
    assert score(api, "rule") == (3, 2, 1)


def test_a_check_counts_only_as_the_note_named_it(api):
    commands = ["uv run pytest -q", "uv run pytest tests/test_a.py", "ls", "pytest -q"]
    for number, command in enumerate(commands):
        session = AgentSession(api, SHOP, f"s{number}")
        assert ("uv run pytest" in session.start()) == bool(number)
        session.run(command, "3 passed in 0.1s")
        session.end()
    assert score(api, "note") == (3, 2, 1)


@pytest.mark.parametrize(
    ("edited", "expected"), [("cart.py", (1, 1, 1)), ("tax.py", (1, 1, 0)), (None, (1, 0, 0))]
)
def test_a_named_file_counts_if_it_is_edited_afterwards(api, monkeypatch, edited, expected):
    advice = Advice("Like an earlier task.", "See cart.py", ["sum_1"], files=("cart.py",))
    monkeypatch.setattr(briefing, "for_prompt", lambda *_, **__: advice)
    session = AgentSession(api, SHOP)
    session.uses("Edit", file_path=f"{SHOP}/cart.py", new_string="before")
    session.prompt("Round the totals")
    if edited:
        session.uses("Edit", file_path=f"{SHOP}/{edited}", new_string="after")
    session.end()
    assert score(api, "prompt") == expected


def test_status_and_rules_show_it(api, cli):  # noqa: F811
    assert "No rules" in cli("rules")
    assert "stopped once before: `npm install`" in cli("remember", "Never run npm install")
    session = AgentSession(api, SHOP)
    reason = session.tries("Bash", command="npm install")
    session.run("pnpm install")
    session.end()

    tokens = -(-len(reason) // 3)
    line = f"Calls stopped: 1, {tokens} tokens; the call was not repeated in 1 of 1"
    assert line in cli("status")
    assert "Never run npm install  every project" in cli("rules")
    assert kinds(api, project="blog") == {}
    api.advance(days=8)
    assert (kinds(api), list(kinds(api, days=30))) == ({}, ["rule"])
