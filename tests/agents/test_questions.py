"""The real hook program before a tool call: each agent's denial, and failing open."""

import json

import pytest

from agentmemory.agents.setup.programs import Programs
from agentmemory.agents.spool import Spool
from agentmemory.cli.checks import check_agent
from tests.support.hook import (
    RecordingServer,
    bash_event,
    claude_event,
    closed_port,
    run_hook,
    user_environment,
)
from tests.support.setup import read, set_up, write

DENIAL = {
    "hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": "Why",
    }
}


def about_to(folder, name="PreToolUse", tool="Bash", **fields):
    given = fields.pop("tool_input", {"command": "npm install"})
    return claude_event(name, folder, tool_name=tool, tool_input=given, **fields)


@pytest.fixture
def recorder():
    with RecordingServer() as server:
        yield server


@pytest.mark.parametrize(
    ("agent", "name", "stopping", "passing"),
    [
        ("claude-code", "PreToolUse", DENIAL, None),
        ("codex", "PreToolUse", DENIAL, None),
        ("gemini", "BeforeTool", {"decision": "deny", "reason": "Why"}, {}),
    ],
)
def test_a_reason_denies_the_call_and_silence_grants_nothing(
    recorder, user_home, agent, name, stopping, passing
):
    environment = user_environment(user_home, recorder.url)
    assert run_hook(agent, about_to(user_home, name), environment) == passing
    recorder.body = b'{"context": "Why"}'
    assert run_hook(agent, about_to(user_home, name), environment) == stopping


def test_cursor_gets_no_answer_to_a_permission_hook(recorder, user_home):
    payload = about_to(user_home, "preToolUse", cursor_version="2.4")
    assert run_hook("claude-code", payload, user_environment(user_home, recorder.url)) is None
    assert recorder.events == []


def test_the_text_of_an_edit_is_not_sent(recorder, user_home):
    patch = "*** Begin Patch\n*** Update File: a.py\n+marmalade\n*** End Patch"
    edits = {
        "Write": {"file_path": "a.py", "content": "marmalade"},
        "apply_patch": {"command": patch},
    }
    for tool, given in edits.items():
        payload = about_to(user_home, tool=tool, tool_input=given)
        run_hook("codex", payload, user_environment(user_home, recorder.url))
    sent = json.dumps(recorder.events)
    assert (sent.count("a.py"), sent.count("marmalade")) == (2, 0)


@pytest.mark.parametrize("name", ["PreToolUse", "SubagentStart"])
def test_with_the_server_down_nothing_is_spooled_or_started(user_home, data_home, name):
    with closed_port() as url:
        environment = user_environment(user_home, url, AGENTMEMORY_AUTOSTART="true")
        assert run_hook("claude-code", about_to(user_home, name, agent_id="a"), environment) is None
    assert not data_home.exists()


@pytest.mark.parametrize("status", [404, 500])
def test_an_old_or_failing_server_stops_nothing(recorder, user_home, data_home, status):
    recorder.status, recorder.body = status, b'{"context": "Why"}'
    environment = user_environment(user_home, recorder.url)
    assert run_hook("claude-code", about_to(user_home), environment) is None
    assert not data_home.exists()


def test_a_server_that_has_just_failed_is_not_waited_for(recorder, user_home, data_home):
    environment = user_environment(user_home, recorder.url)
    recorder.status = 503
    run_hook("claude-code", bash_event(user_home, "ls"), environment)
    run_hook("claude-code", about_to(user_home), environment)
    assert (len(recorder.events), Spool(data_home).state().waiting) == (1, 1)


def test_doctor_only_suggests_setup_for_hooks_without_the_new_events(monkeypatch, user_home):
    monkeypatch.chdir(user_home)
    programs = Programs.of_this_installation()
    agent = set_up("claude-code", programs)
    settings = read(agent.hooks.file)
    assert "Bash" in settings["hooks"].pop("PreToolUse")[0]["matcher"].split("|")
    del settings["hooks"]["SubagentStart"]
    write(agent.hooks.file, settings)

    finding = check_agent(agent, programs, None)

    assert finding.status == "ok"
    assert "Run `agentmemory setup claude-code` again" in finding.message
    set_up("claude-code", programs)
    assert "again" not in check_agent(agent, programs, None).message
