"""What a second person's agent reads. Both work at one path, as in a dev container."""

from pathlib import Path

import pytest

from agentmemory.advice.one_machine import for_any_machine, needs_one_machine
from agentmemory.recall.context import sessions
from tests.support.hook import AgentSession

TOP = "/workspace/shop"
NO_GO = "Exit code 127\nbash: go: command not found"
NO_SCRIPT = 'Exit code 1\nnpm error Missing script: "lint"'
WITH_PATH = "export PATH=$PATH:/opt/go/bin && go test ./..."
GO_PASSES = "ok  \tshop/cart\t0.01s"
RED = "Exit code 1\nFAILED tests/test_tax.py::test_vat - assert 1 == 2\n1 failed in 0.1s"


class Session(AgentSession):
    def __init__(self, person, name, branch="main"):
        super().__init__(person, Path(TOP), name, AGENTMEMORY_PROJECT_NAME="shop")
        self.note = self.start(git={"root": TOP, "branch": branch})

    def works_on(self, request, file):
        self.prompt(request)
        self.uses("Edit", file_path=f"{TOP}/{file}", new_string="pass")
        return self

    def part(self, title):
        return self.note.partition(f"## {title}\n")[2].partition("## ")[0].partition("</")[0]


def test_the_handover_is_of_the_person_s_own_work(first, second):
    Session(second, "own", "cart").works_on("Add gift cards", "cart.py").end()
    Session(first, "theirs").works_on("Round the tax", "tax.py").end()
    told = Session(second, "new")
    assert "Add gift cards" in told.part("Last session")
    assert "teammate" not in told.part("Last session")
    assert "by teammate first, claude-code, branch main. Asked: “Round the tax”" in told.part(
        "Latest other session"
    )


def test_own_work_is_found_beneath_a_busy_team_s(first, second, monkeypatch):
    monkeypatch.setattr(sessions, "_LOOKED_AT", 2)
    Session(second, "own").works_on("Add gift cards", "cart.py").end()
    for name in ("a", "b"):
        Session(first, name).works_on("Round the tax", "tax.py").end()
    assert "Add gift cards" in Session(second, "new").part("Last session")


def test_a_newcomer_gets_a_teammate_s_work_on_the_branch_but_not_their_files_state(first, second):
    theirs = Session(first, "theirs").works_on("Round the tax", "tax.py")
    theirs.run("git commit -am Round", "[main abc1234] Round")
    theirs.works_on("Now the cart", "cart.py").end()
    on_branch, elsewhere = Session(second, "new"), Session(second, "other", "cart")
    assert "by teammate first" in on_branch.part("Last session")
    assert "after the last commit" not in on_branch.note
    assert "after the last commit" in Session(first, "again").part("Last session")
    assert not elsewhere.part("Last session")


def test_a_teammate_s_running_session_is_named_and_is_not_in_this_folder(admin, first, second):
    Session(first, "theirs", "tax").works_on("Round the tax", "tax.py")
    admin.run_jobs()
    (line,) = Session(second, "new").part("Running beside this one").strip().splitlines()
    assert "by teammate first" in line
    assert "Changing: tax.py" in line
    assert "folder" not in line


def test_a_teammate_s_memory_carries_their_name(first, second):
    first.remember("I prefer small commits.", project="shop")
    assert ", by first)" in Session(second, "a").part("Saved memories")
    assert "by first" not in Session(first, "b").part("Saved memories")


def test_a_save_takes_the_branch_of_its_author_s_session(first, second):
    Session(first, "theirs", "tax").prompt("Round the tax")
    Session(second, "own", "cart").prompt("Add gift cards")
    assert second.remember("Cards never expire.", project="shop")["branch"] == "cart"


def learn_both_cures(person, name):
    session = Session(person, name)
    session.run("go test ./...", NO_GO, failed=True)
    session.run(WITH_PATH, GO_PASSES)
    session.run("npm run lint", NO_SCRIPT, failed=True)
    session.run("cd web && npm run lint", "")
    session.end()


def test_a_cure_for_one_machine_stays_with_its_person_and_the_rest_is_shared(first, second):
    learn_both_cures(first, "a")
    for line in first.get("/playbook", project="shop")["lines"]:
        if "PATH" in line["text"] and line["part"] == "corrections":
            first.post("/playbook/mark", project="shop", id=line["id"], state="pinned")
    own, other = Session(first, "b"), Session(second, "c")
    assert own.part("How work is done here").count("/opt/go/bin") == 2
    assert "/opt/go" not in other.note
    assert "`go test ./...`" in other.part("How work is done here")
    assert "run it from `web`" in other.part("How work is done here")
    assert "/opt/go/bin" in own.run("go test ./...", NO_GO, failed=True)
    assert other.run("go test ./...", NO_GO, failed=True) == ""
    assert "from `web`" in other.run("npm run lint", NO_SCRIPT, failed=True)
    assert {fix.get("onlyFor") for fix in second.get("/fixes")["fixes"]} == {"first", None}
    assert "on the machine of first only" in str(second.search("go command not found"))


def test_a_second_person_who_finds_the_same_cure_is_told_it_too(first, second):
    learn_both_cures(first, "a")
    learn_both_cures(second, "b")
    assert "That worked once" in Session(second, "c").run("go test ./...", NO_GO, failed=True)


def test_a_test_that_a_teammate_broke_in_their_checkout_was_not_already_failing(first, second):
    theirs = Session(first, "a").works_on("Round the tax", "tax.py")
    theirs.run("pytest", RED, failed=True)
    theirs.end()
    assert Session(second, "b").run("pytest", RED, failed=True) == ""
    assert "already failing" in Session(first, "c").run("pytest", RED, failed=True)


def test_what_a_teammate_keeps_saying_is_not_put_in_this_user_s_mouth(admin, first, second):
    for name in ("a", "b", "c"):
        session = Session(first, name).works_on("Round the tax. Never use floats.", "tax.py")
        session.prompt("Update the changelog")
        session.end()
    admin.post("/consolidate")
    note = Session(second, "new").note
    assert "first said in 3 sessions" in note
    assert "People here often follow up with “Update the changelog”" in note
    assert "The user" not in note


@pytest.mark.parametrize(
    "command",
    [
        'export PATH="$(go env GOPATH)/bin:$PATH"',
        "$env:Path += ';tools'",
        "/usr/local/bin/python3 -m pytest",
        "JAVA_HOME=/usr/lib/jvm/17 mvn test",
        "CGO_CFLAGS=-I/opt/include go build",
        "cc -L/opt/lib a.c",
        ". ~/.cargo/env",
        'source "$NVM_DIR/nvm.sh"',
        "DOCKER_HOST=unix:///run/user/1000/docker.sock make test",
        r"C:\Python312\python.exe -m pytest",
        r"%USERPROFILE%\bin\task test",
        "$(brew --prefix)/bin/make",
        "conda run -n mine pytest",
    ],
)
def test_commands_that_need_one_machine(command):
    assert needs_one_machine(command)


@pytest.mark.parametrize(
    "command",
    [
        "source .venv/bin/activate",
        "PYTHONPATH=src pytest tests/unit",
        "PYTHONPATH=$PWD/src pytest",
        "./gradlew :app:test",
        "go test ./... 2>/dev/null",
        "make -j$(nproc)",
        "git diff HEAD~1",
        r"jest --testPathPattern='(cart|tax)\.spec'",
        "pnpm --filter @acme/web test",
        "API=http://localhost:3000/v1 npm test",
        "dotnet build /p:Configuration=Release",
        "cargo test --manifest-path=core/Cargo.toml",
    ],
)
def test_commands_that_work_in_any_clone(command):
    assert not needs_one_machine(command)


@pytest.mark.parametrize(
    ("check", "shared"),
    [
        ("cd api && PATH=/opt/bin:$PATH CI=1 npm test", "cd api && CI=1 npm test"),
        ("~/.cargo/bin/cargo test", "cargo test"),
        ("DATA=/srv/data pytest", None),
        ("/srv/scripts/test.sh", None),
    ],
)
def test_a_check_is_shared_without_how_its_program_is_found(check, shared):
    assert for_any_machine(check) == shared
