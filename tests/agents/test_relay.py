"""The relay gives what the full hook gives, and leaves to it whatever could come out otherwise."""

import json
import os
import sys
from pathlib import Path

import pytest
from flask import Flask, request

from agentmemory.agents import relayed
from agentmemory.agents.spool import Spool
from agentmemory.server.web.relay_listener import listening_for_relays
from tests.support.git import git, make_repository
from tests.support.hook import (
    RELAY,
    RecordingServer,
    bash_event,
    claude_event,
    run_relay,
    user_environment,
)

AS_ON_WINDOWS = (sys.executable, "-P", "-m", "agentmemory.agents.relay")
FULL_HOOK = (sys.executable, "-P", "-m", "agentmemory.agents.hook")
CALL = {"tool_name": "Bash", "tool_input": {"command": "cat vault/plan"}}
SAID = {"prompt": "Đà Nẵng 部署 \ud83d"}


@pytest.fixture
def recorder(data_home):
    """One server, which keeps the requests from the full hook and those from the relay alike."""
    app = Flask(__name__)
    with RecordingServer() as server:
        server.body = b'{"context": "Known \\u90e8"}'

        @app.post("/<path:route>")
        def record(route):
            server.events.append(json.loads(request.data))
            server.headers.append(dict(request.headers))
            return server.body, server.status

        with listening_for_relays(app, data_home, server.url):
            yield server


@pytest.fixture
def user(user_home, recorder):
    return user_environment(user_home, recorder.url)


@pytest.fixture(scope="module")
def worktree(tmp_path_factory):
    shop = make_repository(tmp_path_factory.mktemp("code") / "shöp", "git@example.invalid:a/b.git")
    git(shop, "worktree", "add", "-b", "tax", shop.with_name("tax"))
    return shop.with_name("tax")


def assert_same(recorder, agent, payload, user):
    """Return the request that both made."""
    quick, full = (run_relay(agent, payload, user, command) for command in (RELAY, FULL_HOOK))
    assert (quick.fell_back, full.fell_back) == (False, True)
    assert quick.printed == full.printed
    first, second = recorder.events
    assert first.pop("timestamp") <= second.pop("timestamp")
    assert first == second
    return first


@pytest.mark.parametrize(
    ("agent", "name", "fields"),
    [
        ("claude-code", "UserPromptSubmit", SAID),
        ("claude-code", "PreToolUse", CALL),
        ("claude-code", "PostToolUse", CALL | {"tool_response": "line\n" * 50_000}),
        ("claude-code", "SubagentStart", {"agent_id": "a1"}),
        ("claude-code", "beforeSubmitPrompt", SAID | {"cursor_version": "2"}),
        ("codex", "PostToolUse", CALL | {"tool_response": "ok"}),
        ("gemini", "BeforeTool", CALL),
        ("copilot", "PreToolUse", CALL),
        ("opencode", "UserPromptSubmit", SAID),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_agents_request_and_answer_are_the_same(recorder, user, worktree, agent, name, fields):
    sent = assert_same(recorder, agent, claude_event(name, worktree, **fields), user)
    assert (sent["project"], sent["git"]["branch"]) == ("shöp", "tax")


def test_settings_are_the_agents_and_the_env_files_not_the_servers(
    recorder, user, worktree, data_home, monkeypatch
):
    monkeypatch.setenv("AGENTMEMORY_PROJECT_NAME", "the server's")
    (data_home / ".env").write_text("AGENTMEMORY_EXCLUDE_PATHS=vault\nAGENTMEMORY_SECRET=sésame\n")
    user |= {"AGENT_ID": "reviewer", "AGENTMEMORY_TENANT": "acme"}
    user["CLAUDE_PROJECT_DIR"] = str(worktree)
    sent = assert_same(recorder, "claude-code", bash_event("", "cat vault/plan", "wombat9"), user)
    assert (sent["project"], sent["agentId"]) == ("shöp", "reviewer")
    assert "wombat9" not in json.dumps(sent)
    quick, full = recorder.headers
    assert quick["Authorization"] == full["Authorization"]
    assert quick["X-Agentmemory-Tenant"] == "acme"


def test_with_no_folder_named_it_is_the_relays_own(recorder, user):
    assert assert_same(recorder, "codex", bash_event("", "ls"), user)["cwd"] == str(Path.cwd())


def test_an_event_that_says_nothing_needs_no_full_hook(recorder, user, user_home):
    child = user | {"AGENTMEMORY_SDK_CHILD": "1"}
    run = run_relay("gemini", claude_event("BeforeAgent", user_home, **SAID), child)
    assert (run.printed, run.fell_back, recorder.events) == ([{}], False, [])


def test_the_agents_other_variables_stay_with_it(user, user_home, monkeypatch):
    seen, read = [], relayed.environment
    monkeypatch.setattr(relayed, "environment", lambda given: seen.append(given) or read(given))
    keys = dict.fromkeys(("OPENAI_API_KEY", "PORTKEY_API_KEY", "HOMEBREW_TOKEN"), "wombat9")
    run_relay("codex", bash_event(user_home, "ls"), user | keys)
    assert len(seen) == 1
    assert "wombat9" not in seen[0].values()


@pytest.mark.skipif(os.name == "nt", reason="Windows starts it with `site`")
def test_it_imports_nothing_but_itself(user, user_home):
    empty = run_relay("", b"", user, (sys.executable, "-IS", "-c")).modules
    added = run_relay("codex", bash_event(user_home, "ls"), user).modules - empty
    assert added <= {"_socket", "agentmemory", "agentmemory.agents", "agentmemory.agents.relay"}


def test_the_command_for_windows_relays_too(recorder, user, user_home):
    assert not run_relay("codex", bash_event(user_home, "ls"), user, AS_ON_WINDOWS).fell_back
    assert len(recorder.events) == 1


def test_git_is_asked_by_the_full_hook(recorder, user, worktree):
    assert run_relay("claude-code", claude_event("SessionStart", worktree), user).fell_back
    [event] = recorder.events
    assert event["git"]["allFiles"]


def test_an_event_for_another_server_goes_there(recorder, user, user_home):
    with RecordingServer() as other:
        run_relay("codex", bash_event(user_home, "ls"), user | {"AGENTMEMORY_URL": other.url})
    assert (len(other.events), recorder.events) == (1, [])


@pytest.mark.parametrize(
    "obstacle", ["files", "variable", "folder", "transcript", "env file", "version", "size"]
)
def test_what_the_server_might_read_otherwise_is_left_to_the_full_hook(
    recorder, user, user_home, data_home, monkeypatch, obstacle
):
    payload, note = bash_event(user_home, "ls"), data_home / "server.relay"
    match obstacle:
        case "files":
            monkeypatch.setattr(relayed, "view_of_files", lambda folder: "a container's")
        case "variable":
            user["COPILOT_HOME"] = str(user_home)
        case "folder":
            payload["cwd"] = str(user_home / "unseen")
        case "transcript":
            payload["transcript_path"] = "relative.jsonl"
        case "env file":
            (data_home / ".env").write_text("just some words\n")
        case "version":
            note.write_text("0" + note.read_text())
        case "size":
            payload["tool_response"] = "x" * 5_000_000
    assert run_relay("claude-code", payload, user).fell_back
    assert len(recorder.events) == 1


@pytest.mark.parametrize("unaddressed", [False, True])
def test_it_does_not_overtake_events_that_wait(recorder, user, user_home, data_home, unaddressed):
    spool = Spool.unaddressed(data_home, "codex") if unaddressed else Spool(data_home)
    spool.add({"hookType": "earlier"})
    runs = [run_relay("codex", bash_event(user_home, "ls"), user) for _ in range(2)]
    assert [run.fell_back for run in runs] == [True, False]
    assert [event["hookType"] for event in recorder.events] == ["earlier", *["post_tool_use"] * 2]


@pytest.mark.parametrize(("status", "waiting", "dropped"), [(503, 1, 0), (400, 0, 1)])
def test_a_refusal_is_kept_or_counted(recorder, user, data_home, status, waiting, dropped):
    recorder.status = status
    assert run_relay("codex", bash_event(data_home, "ls"), user).printed == []
    assert Spool(data_home).state()[:2] == (waiting, dropped)


def test_bad_input_is_silent_and_leaves_a_trace(user, data_home):
    assert run_relay("codex", b"\xff{", user).printed == []
    assert Spool(data_home).state().dropped == 1
