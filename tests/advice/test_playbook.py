import pytest

from agentmemory.advice.file_purpose import purpose_of
from tests.support.agent_work import Agent
from tests.support.hook import AgentSession, claude_event

MONEY = '     1→"""Prices as whole cents. Floats broke the ledger."""\n     2→import decimal'


def work(api, name, check="uv run pytest -q"):
    agent = Agent(api, name)
    agent.asked(f"Mend the cart, part {name}")
    agent.uses("Read", MONEY, file_path="/code/shop/money.py")
    agent.uses("Read", "# What is in the cart, and its total", file_path="/code/shop/cart.py")
    agent.edits("cart.py")
    agent.runs(f"{check} tests/test_{name}.py")
    agent.runs(f"{check} 2>&1 | tail -3", "3 passed in 0.1s")
    agent.fails("npm run lint", 'npm error Missing script: "lint"')
    agent.runs("cd /code/shop/web && npm run lint")
    agent.asked("yes")
    agent.asked("Update the changelog")
    agent.ends()


def told(api):
    context = api.post("/context", project="shop")["context"]
    return context.partition("## How work is done here\n")[2].partition("\n\n")[0].splitlines()


def line(api, words):
    return next(
        each for each in api.get("/playbook", project="shop")["lines"] if words in each["text"]
    )


@pytest.fixture
def worked(api):
    for name in "abc":
        work(api, name)
    return api


def test_a_session_starts_with_how_work_is_done(worked):
    assert told(worked) == [
        "- Checks in use: `uv run pytest -q`, `cd web && npm run lint`",
        '- If `npm run lint` fails with “npm error Missing script: "lint"”, run it from `web`.',
        "- The user often follows up with “Update the changelog” (3 of the last 3 sessions)",
        "- Often read: `money.py`: “Prices as whole cents”",
    ]


def test_one_session_makes_no_habit(api):
    work(api, "a")
    assert not any("often" in each.lower() for each in told(api))


def test_a_line_fades_unless_it_is_pinned(worked):
    worked.post("/playbook/mark", project="shop", id=line(worked, "money")["id"], state="pinned")
    for number in range(60):
        agent = Agent(worked, f"later-{number}")
        agent.runs("cargo test")
        agent.ends()
    worked.advance(days=100)
    Agent(worked, "much-later").runs("cargo test")
    Agent(worked, "much-later").ends()
    assert told(worked) == [
        "- Checks in use: `cargo test`",
        "- Often read: `money.py`: “Prices as whole cents”",
    ]


def test_a_struck_line_stays_out_until_it_is_unmarked(worked, cli, tmp_path):
    struck = line(worked, "pytest")["id"]
    assert "struck" in cli("playbook", "-p", "shop", "--strike", struck)
    work(worked, "d")
    worked.post("/consolidate", project="shop")
    assert "pytest" not in "".join(told(worked))
    assert "pytest" not in str(worked.get("/procedural"))
    cli("playbook", "-p", "shop", "--unmark", struck)
    cli("digest", tmp_path / "AGENTS.md", "-p", "shop")
    assert "`uv run pytest -q`" in (tmp_path / "AGENTS.md").read_text(encoding="utf-8")
    assert "no line" in cli("playbook", "-p", "shop", "--pin", "pb_none", expect=1)


def test_forgetting_reaches_the_playbook_and_its_marks(worked):
    worked.post("/playbook/mark", project="shop", id=line(worked, "change")["id"], state="pinned")
    worked.post("/playbook/mark", project="shop", id=line(worked, "money")["id"], state="struck")
    for name in "abc":
        worked.post("/forget", sessionId=name)
    worked.run_jobs()
    left = str(worked.get("/export"))
    assert "changelog" not in left
    assert "whole cents" not in left


@pytest.mark.parametrize(
    ("path", "text", "purpose"),
    [
        ("a.go", "// Package tax works out VAT.\npackage tax", "Package tax works out VAT"),
        (
            "a.ts",
            "/**\n * Signs the session\n * cookie.\n */\nimport x",
            "Signs the session cookie",
        ),
        ("a.py", '#!/usr/bin/env python\n"""\nLoads the seed data.\n"""', "Loads the seed data"),
        ("a.rs", "// Copyright 2020 Acme Ltd\nuse x;\npub fn parse() {}", "defines parse"),
        ("a.ts", "export type Id = 1;\nexport function load() {}", "defines load, Id"),
        ("a.md", "# How releases are made\n", "How releases are made"),
        ("a.json", '{"name": "shop"}', ""),
    ],
)
def test_what_a_file_is_for(path, text, purpose):
    assert purpose_of(path, text) == purpose


def test_a_check_is_named_only_if_it_can_safely_be_run_again(api):
    agent = Agent(api)
    agent.runs("npm run build:deploy")
    agent.runs("npx jest -u")
    agent.runs("python /tmp/test_idea.py")
    agent.runs("TOKEN=[REDACTED_SECRET] make test")
    agent.runs("(cd web && ls) && cargo test")
    agent.ends()
    assert told(api) == ["- Checks in use: `cargo test`"]


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("python3 -m unittest discover tests", "python3 -m unittest discover tests"),
        ("python3 -m unittest discover tests/cart", "python3 -m unittest discover …"),
        ("npx cypress run --spec cart.cy.js", "npx cypress run …"),
        ("cmake --build build", "cmake --build build"),
        ("ctest --test-dir build -R cart", "ctest --test-dir build …"),
        ("dotnet test Shop.sln -c Release", "dotnet test Shop.sln -c Release"),
        ("make -j $(nproc) lint test", "make -j $(nproc) lint test"),
        ("mvn -s ci.xml clean install", "mvn -s ci.xml clean install"),
        ("mvn test -Dtest=CartTest", "mvn test …"),
        ("./gradlew testDebugUnitTest", "./gradlew testDebugUnitTest"),
        ("mvn verify -DskipTests", None),
        ("make -n test", None),
        ("./gradlew build publishToMavenCentral", None),
        ("bin/rails db:test:prepare", None),
        ("rubocop --auto-gen-config", None),
    ],
)
def test_a_check_keeps_the_words_that_it_needs(api, command, named):
    agent = Agent(api)
    agent.runs(command)
    agent.ends()
    assert told(api) == ([f"- Checks in use: `{named}`"] if named else [])


def test_a_check_is_told_with_its_folder_but_not_with_its_worktree(api):
    agent = Agent(api)
    agent.runs("cd .worktrees/tax/api && cargo test")
    ran = {"command": "npm test"}
    data = {"tool_name": "Bash", "tool_input": ran, "tool_output": {"output": "", "exit_code": 0}}
    api.observe(data, hook="post_tool_use", session="s1", project="shop", cwd="/code/shop/web")
    agent.ends()
    assert told(api) == ["- Checks in use: `cd api && cargo test`, `cd web && npm test`"]


@pytest.mark.parametrize(
    ("files", "cd", "is_told"),
    [
        (["web/cart/a.js"], "cart", False),
        (["web/cart/a.js", "cart/b.js"], "cart", True),
        (["web/cart/a.js"], "/code/shop/cart", True),
    ],
)
def test_a_check_is_not_told_with_a_folder_that_is_not_at_the_top(api, files, cd, is_told):
    agent = Agent(api)
    for path in files:
        agent.edits(path)
    agent.runs(f"cd {cd} && npm test")
    agent.ends()
    assert told(api) == ["- Checks in use: `cd cart && npm test`"] * is_told


@pytest.mark.parametrize(
    ("tool", "given", "rest", "more"),
    [
        ("Read", {"file_path": "/code/shop/tax.py"}, "", ""),
        ("Read", {"file_path": "/code/shop/tax.py", "limit": 1}, "", ", …"),
        ("Read", {"file_path": "/code/shop/tax.py"}, "    step()\n" * 1200, ", …"),
        ("Bash", {"command": "cat tax.py"}, "", ""),
        ("Bash", {"command": "head -1 tax.py"}, "", ", …"),
    ],
    ids=["whole", "limited", "long", "cat", "head"],
)
def test_the_names_in_part_of_a_file_are_not_told_as_all_of_them(api, tool, given, rest, more):
    for name in "abc":
        agent = Agent(api, name)
        agent.uses(tool, f"def rate():\n{rest}", **given)
        agent.ends()
    assert told(api) == [f"- Often read: `tax.py`: “defines rate{more}”"]


def test_leftovers_are_warned_of_once_they_fail_a_second_session(api):
    error = "ERROR tmp/copies/a/test_a.py - ImportError: no module named a\n1 error in 0.1s"
    first = Agent(api, "a")
    first.fails("pytest", error)
    first.runs("rm -rf tmp/copies")
    first.runs("pytest")
    first.ends()
    assert told(api)[1:] == []
    second = AgentSession(api, "/code/shop", "b")
    ran = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "error": error}
    second.send(claude_event("PostToolUseFailure", second.folder, second.session, **ran))
    assert told(api)[1:] == [
        "- If a check fails on files in `tmp/copies`, run `rm -rf tmp/copies` first."
    ]


def meets_fault(api, name, command="mypy", then=None):
    agent = Agent(api, name)
    agent.fails(command, f"{name}.py:3: error: Missing return statement\nFound 1 error in 1 file")
    if then:
        agent.runs(then)
    else:
        agent.edits(f"{name}.py")
    agent.runs(command)
    agent.ends()
    return [each for each in told(api) if "keeps finding" in each]


def test_a_fault_that_lint_keeps_finding_is_told_without_its_place_until_it_is_forgotten(api):
    assert meets_fault(api, "a") == meets_fault(api, "b") == []
    assert meets_fault(api, "c") == [
        "- Lint keeps finding faults like “error: Missing return statement”"
        " (3 of the last 3 sessions)"
    ]
    for name in "abc":
        api.post("/forget", sessionId=name)
    api.run_jobs()
    assert "Missing return" not in str(api.get("/export"))


@pytest.mark.parametrize(
    ("command", "then"), [("make build", None), ("npm run lint", "npm run lint:fix")]
)
def test_a_builds_error_or_one_with_a_cure_is_no_usual_fault(api, command, then):
    assert [meets_fault(api, name, command, then) for name in "abc"] == [[], [], []]


def test_a_slow_check_that_the_agent_keeps_running_is_named(api):
    agent = Agent(api)
    for command in ["make test"] * 3 + ["make lint"]:
        agent.uses("Bash", {"backgroundTaskId": "b1"}, command=command, run_in_background=True)
    agent.ends()
    assert told(api) == ["- Checks in use: `make test`"]


def test_a_check_is_not_named_in_the_form_that_a_correction_says_fails(api):
    work(api, "a")
    agent = Agent(api, "in-web-already")
    agent.runs("npm run lint")
    agent.ends()
    assert told(api)[0] == "- Checks in use: `uv run pytest -q`, `cd web && npm run lint`"


def test_one_check_in_many_folders_does_not_crowd_out_the_others(api):
    agent = Agent(api)
    for number in range(12):
        agent.runs(f"cd /code/shop/app{number} && go vet ./...")
    agent.runs("cd /code/shop/web && npm test")
    agent.ends()
    assert "`cd web && npm test`" in told(api)[0]


def test_a_formatters_diff_is_told_as_what_it_means(api):
    agent = Agent(api)
    agent.fails("cargo fmt --check", "Diff in /code/shop/src/lib.rs:1:\n-fn a()  {}\n+fn a() {}")
    agent.runs("cargo fmt --all")
    agent.runs("cargo fmt --check")
    agent.ends()
    assert told(api)[1:] == [
        "- If `cargo fmt --check` finds unformatted files, run `cargo fmt --all` first."
    ]


def test_a_check_whose_errors_tail_keeps_hiding_is_warned_of(api):
    closing = "✖ 1 problem (1 error, 0 warnings)"
    for name, warned in (("a", False), ("b", True)):
        agent = Agent(api, name)
        agent.runs("npm run lint 2>&1 | tail -2", closing)
        agent.runs("npm run lint 2>&1 | head -30", f"  1:7  error  'tax' is unused\n{closing}")
        agent.runs("pytest | tail -2", "E   KeyError: 'vat'\n1 failed in 0.1s")
        agent.runs("pytest | head -30", "E   KeyError: 'vat'\n1 failed in 0.1s")
        agent.ends()
        about_tail = [each.split("`")[1] for each in told(api) if "`| tail`" in each]
        assert about_tail == ["npm run lint"] * warned


def test_a_cure_is_told_for_each_command_that_it_mended_while_there_is_room(api):
    agent = Agent(api)
    for check, missing in (("pytest", "cart"), ("mypy .", "plugin")):
        agent.fails(check, f"ModuleNotFoundError: No module named '{missing}'")
        agent.runs(f"uv run {check}")
    agent.ends()
    assert {each.split("`")[1] for each in told(api)[1:]} == {"pytest", "mypy"}
