"""The hook as agents run it, against servers that answer, refuse, hang or are not there."""

import json
import os
import socket
import subprocess
import sys
import time

import pytest

from agentmemory.agents import spool as spool_module
from agentmemory.agents.delivery import deliver
from agentmemory.agents.spool import Spool
from agentmemory.client.address import ServerAddress
from tests.support.hook import (
    HOOK,
    RecordingServer,
    bash_event,
    claude_event,
    closed_port,
    run_hook,
    user_environment,
)

SECRET = "fake0123456789abcdef"
TIMEOUT = "AGENTMEMORY_HOOK_TIMEOUT"


@pytest.fixture
def listener():
    with RecordingServer() as server:
        yield server


@pytest.fixture
def online(tmp_path, listener):
    return user_environment(tmp_path, listener.url)


@pytest.fixture
def offline(tmp_path):
    with closed_port() as url:
        yield user_environment(tmp_path, url)


@pytest.fixture
def spool(tmp_path):
    return Spool(tmp_path / ".agentmemory")


def standard(name):
    return {
        "hookSpecificOutput": {"hookEventName": name, "additionalContext": "known"},
        "systemMessage": "agentmemory gave the agent a note.",
    }


CALL = {"tool_name": "Shell", "tool_input": {"command": "ls"}}
CURSOR = {"cursor_version": "2", "conversation_id": "s1", "user_email": "me@example.invalid"}
CONTRACTS = [
    ("claude-code", "SessionStart", {"source": "compact"}, "session_start", True),
    ("claude-code", "UserPromptSubmit", {"prompt": "zebra42"}, "prompt_submit", True),
    ("claude-code", "PostToolUse", CALL | {"tool_response": "zebra42"}, "post_tool_use", True),
    ("claude-code", "PostToolUseFailure", CALL | {"error": "zebra42"}, "post_tool_failure", True),
    ("claude-code", "PostCompact", {"compact_summary": "zebra42"}, "compact_summary", False),
    ("claude-code", "SubagentStop", {"last_assistant_message": "zebra42"}, "subagent_stop", False),
    ("claude-code", "Stop", {"last_assistant_message": "zebra42"}, "assistant_message", False),
    ("claude-code", "SessionEnd", {"reason": "other"}, "session_end", False),
    ("codex", "SessionStart", {"transcript_path": None}, "session_start", True),
    ("codex", "PostToolUse", CALL | {"tool_response": "zebra42"}, "post_tool_use", True),
    ("codex", "Stop", {"last_assistant_message": "zebra42"}, "assistant_message", False),
    ("gemini", "SessionStart", {"source": "clear"}, "session_start", False),
    ("gemini", "BeforeAgent", {"prompt": "zebra42"}, "prompt_submit", True),
    (
        "gemini",
        "AfterTool",
        CALL | {"tool_response": {"llmContent": "zebra42"}},
        "post_tool_use",
        True,
    ),
    ("gemini", "AfterAgent", {"prompt_response": "zebra42"}, "assistant_message", False),
    ("cursor", "sessionStart", CURSOR, "session_start", True),
    ("cursor", "postToolUse", CURSOR | CALL | {"tool_output": '"zebra42"'}, "post_tool_use", True),
    (
        "cursor",
        "postToolUseFailure",
        CURSOR | CALL | {"error_message": "zebra42"},
        "post_tool_failure",
        False,
    ),
    ("cursor", "afterAgentResponse", CURSOR | {"text": "zebra42"}, "assistant_message", False),
]


@pytest.mark.parametrize(("agent", "name", "fields", "hook_type", "takes_context"), CONTRACTS)
def test_documented_contract(
    tmp_path, listener, online, agent, name, fields, hook_type, takes_context
):
    listener.body = json.dumps({"context": "known" if takes_context else ""}).encode()
    reply = run_hook(agent, claude_event(name, tmp_path / "shop", **fields), online)

    [event] = listener.events
    assert (event["hookType"], event["source"]) == (hook_type, agent)
    assert (event["sessionId"], event["project"]) == ("s1", "shop")
    assert ("zebra42" in json.dumps(event["data"])) == ("zebra42" in json.dumps(fields))
    assert "example.invalid" not in json.dumps(event)
    assert bool(event["contextLimit"]) == takes_context
    if takes_context:
        assert reply == ({"additional_context": "known"} if agent == "cursor" else standard(name))
    else:
        assert not reply


@pytest.mark.parametrize(("agent", "name", "fields"), [contract[:3] for contract in CONTRACTS])
def test_with_the_server_stopped_every_event_is_kept_in_silence(
    tmp_path, offline, spool, agent, name, fields
):
    assert not run_hook(agent, claude_event(name, tmp_path, **fields), offline)
    assert spool.state().waiting == 1


def test_cursor_is_recognised_in_claude_codes_hook_and_may_always_continue(
    tmp_path, listener, online, offline
):
    payload = claude_event("beforeSubmitPrompt", "", prompt="hi", generation_id="g1", **CURSOR)
    payload["workspace_roots"] = [str(tmp_path / "shop")]
    assert run_hook("claude-code", payload, online) == {"continue": True}
    assert run_hook("cursor", payload, offline) == {"continue": True}
    [event] = listener.events
    assert (event["source"], event["project"], event["eventId"]) == ("cursor", "shop", "prompt-g1")


def test_vs_code_is_recognised_by_its_spelling(tmp_path, listener, online):
    payload = {"hookEventName": "UserPromptSubmit", "sessionId": "v1", "prompt": "hi"}
    run_hook("claude-code", payload | {"cwd": str(tmp_path)}, online)
    [event] = listener.events
    assert (event["source"], event["sessionId"], event["contextLimit"]) == ("vscode", "v1", 0)


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("PostToolUse", {"tool_name": "mcp__agentmemory__memory_recall"}),
        ("PostToolUseFailure", CALL | {"is_interrupt": True}),
        ("UserPromptSubmit", {"prompt": "wake up", "source": "loop_wakeup"}),
        ("SomeFutureEvent", {}),
    ],
)
def test_events_that_say_nothing_are_not_sent(tmp_path, listener, online, name, fields):
    assert run_hook("claude-code", claude_event(name, tmp_path, **fields), online) is None
    assert listener.events == []


@pytest.mark.parametrize("data", [b"", b"{", b"[1]", b"\xff\xfe\x00", b"[" * 100_000], ids=len)
def test_bad_input_is_silent_and_leaves_a_trace(online, spool, data):
    assert run_hook("claude-code", data, online) is None
    assert spool.state().dropped == 1


def test_an_unknown_agent_gets_usage_on_stderr_and_status_0(online):
    result = subprocess.run([*HOOK, "--nope"], env=online, capture_output=True, timeout=60)
    assert (result.returncode, result.stdout) == (0, b"")
    assert b"claude-code" in result.stderr


def test_a_stdin_that_never_closes_does_not_hold_the_agent_and_is_counted(online, spool):
    with subprocess.Popen([*HOOK, "codex"], stdin=subprocess.PIPE, env=online) as process:
        assert process.wait(timeout=30) == 0
    assert spool.state().dropped == 1


def test_a_server_that_never_answers_is_given_up_on(tmp_path, spool):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        environment = user_environment(tmp_path, f"http://127.0.0.1:{silent.getsockname()[1]}")
        del environment["AGENTMEMORY_HOOK_TIMEOUT"]
        assert run_hook("claude-code", bash_event(tmp_path, "ls"), environment) is None
    assert spool.state().waiting == 1


@pytest.mark.parametrize(
    "output",
    [
        [f"password = {SECRET}\n" * 2000] * 50,
        {f"key{number}": f"token: {SECRET}" for number in range(100_000)},
        [[[f"token={SECRET}"] * 50] * 50] * 50,
    ],
    ids=["texts", "fields", "lists"],
)
def test_a_huge_event_is_kept_small_and_redacted_when_the_server_hangs(tmp_path, spool, output):
    payload = bash_event(tmp_path, "dump") | {"tool_response": output}
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        run_hook("claude-code", payload, user_environment(tmp_path, url, **{TIMEOUT: "1.2"}))
    [(path, event)] = spool.events()
    assert event["data"]["tool_input"] == {"command": "dump"}
    assert path.stat().st_size < 300_000
    assert SECRET[:8] not in path.read_text()


@pytest.mark.parametrize(
    "line",
    [
        b'AGENTMEMORY_EXCLUDE_PATHS="vault',
        b"AGENTMEMORY_EXCLUDE_PATHS: vault # mine",
        b"just some words\nAGENTMEMORY_EXCLUDE_PATHS=vault",
        b"# caf\xe9\nAGENTMEMORY_EXCLUDE_PATHS=vault",
    ],
)
def test_a_bad_line_in_the_env_file_costs_no_event_and_no_setting(
    tmp_path, listener, online, spool, line
):
    (tmp_path / ".agentmemory").mkdir()
    port = b"\nPORT=%d\n" % listener.server_port
    (tmp_path / ".agentmemory" / ".env").write_bytes(line + port)
    del online["AGENTMEMORY_URL"]
    run_hook("claude-code", bash_event(tmp_path, "cat vault/plan", "wombat9"), online)
    [event] = listener.events
    assert "wombat9" not in json.dumps(event)
    assert (spool.state().dropped, ".env" in spool.state().last_error) == (0, True)


@pytest.mark.parametrize("name", ["URL", "TENANT", "EXTRA_HEADER"])
def test_events_wait_until_a_bad_setting_is_mended(tmp_path, listener, online, name):
    broken = online | {f"AGENTMEMORY_{name}": "not what it takes"}
    run_hook("claude-code", bash_event(tmp_path, "first"), broken)
    run_hook("claude-code", bash_event(tmp_path, "second"), online)
    commands = [event["data"]["tool_input"]["command"] for event in listener.events]
    assert commands == ["first", "second"]


def test_a_turns_end_does_not_overtake_the_calls_that_still_wait(tmp_path, listener, monkeypatch):
    monkeypatch.setattr("agentmemory.agents.delivery._BACKLOG_SHARE", 0)
    for call in ("first", "second"):
        Spool(tmp_path).add({"data": call})
    settings = {"AGENTMEMORY_URL": listener.url, "AGENTMEMORY_HOME": str(tmp_path)}
    reply = {"hookType": "assistant_message", "data": "done", "probe": False}
    deliver(reply, settings, time.monotonic() + 30)
    assert [event["data"] for event in listener.events] == ["first"]
    assert [event["data"] for _, event in Spool(tmp_path).events()] == ["second", "done"]


def test_events_wait_redacted_and_private_then_arrive_once_in_order(
    tmp_path, listener, online, offline, spool
):
    for number in range(3):
        event = bash_event(tmp_path, f"step{number}", f"export API_TOKEN={SECRET}")
        assert run_hook("claude-code", event, offline) is None
    times = [event["timestamp"] for _, event in spool.events()]
    for path in spool.folder.iterdir():
        assert SECRET not in path.read_text()
        assert os.name == "nt" or path.stat().st_mode & 0o077 == 0

    for command in ("step3", "step4"):
        run_hook("claude-code", bash_event(tmp_path, command), online)

    commands = [event["data"]["tool_input"]["command"] for event in listener.events]
    assert commands == [f"step{number}" for number in range(5)]
    assert [event["timestamp"] for event in listener.events[:3]] == times
    assert [event["contextLimit"] for event in listener.events[:3]] == [0, 0, 0]
    assert spool.state().waiting == 0


@pytest.mark.parametrize(
    ("status", "body", "waiting", "dropped"),
    [
        (401, b'{"error": "unauthorized"}', 1, 0),
        (503, b"asleep", 1, 0),
        (200, b"<html>Sign in to this network</html>", 1, 0),
        (400, b'{"error": "timestamp: not a time"}', 0, 1),
    ],
)
def test_refusals_are_kept_or_counted(
    tmp_path, listener, online, spool, status, body, waiting, dropped
):
    listener.status, listener.body = status, body
    assert run_hook("claude-code", bash_event(tmp_path, "ls"), online) is None
    state = spool.state()
    assert (state.waiting, state.dropped) == (waiting, dropped)
    assert str(status) in state.last_error


def test_a_full_spool_drops_the_oldest_and_counts_them(spool, monkeypatch):
    monkeypatch.setattr(spool_module, "MAX_EVENTS", 3)
    for number in range(5):
        spool.add({"number": number})
    assert [event["number"] for _, event in spool.events()] == [2, 3, 4]
    monkeypatch.setattr(spool_module, "MAX_BYTES", 120)
    spool.add({"number": 5, "text": "x" * 90})
    assert [event["number"] for _, event in spool.events()] == [5]
    assert spool.state().dropped == 5


def test_the_secret_and_the_extra_header_come_from_the_env_file(tmp_path, listener, online):
    (tmp_path / ".agentmemory").mkdir()
    (tmp_path / ".agentmemory" / ".env").write_text(
        'AGENTMEMORY_SECRET=made-up\nAGENTMEMORY_EXTRA_HEADER="X-HF-Authorization: Bearer other"\n'
    )
    run_hook("claude-code", bash_event(tmp_path, "ls"), online)
    [headers] = listener.headers
    assert headers["Authorization"] == "Bearer made-up"
    assert headers["X-HF-Authorization"] == "Bearer other"


def test_the_path_for_other_machines_sends_the_same_request(listener):
    settings = {"AGENTMEMORY_URL": f"{listener.url}/base/", "AGENTMEMORY_SECRET": "made-up"}

    class Remote(ServerAddress):
        is_local = False

    listener.status = 401
    reply = Remote.from_environment(settings).post("/x", {"text": "部署"}, timeout=30)
    assert (reply.status, listener.events) == (401, [{"text": "部署"}])
    assert listener.headers[0]["Authorization"] == "Bearer made-up"


def test_a_spooled_file_that_windows_has_locked_costs_no_event(tmp_path, listener, monkeypatch):
    def locked(*_arguments, **_options):
        raise PermissionError("in use by another process")

    Spool(tmp_path).add({"data": "earlier"})
    monkeypatch.setattr("pathlib.Path.unlink", locked)
    settings = {"AGENTMEMORY_URL": listener.url, "AGENTMEMORY_HOME": str(tmp_path)}
    deliver({"data": "now", "probe": False}, settings, time.monotonic() + 30)
    assert [event["data"] for event in listener.events] == ["earlier", "now"]


def test_text_survives_a_legacy_locale(tmp_path, listener, online):
    text = "Đà Nẵng 部署"
    listener.body = json.dumps({"context": text}).encode()
    payload = claude_event("UserPromptSubmit", tmp_path, prompt=text)
    reply = run_hook("claude-code", payload, online | {"PYTHONIOENCODING": "cp1252"})
    assert listener.events[0]["data"] == {"prompt": text}
    assert reply["hookSpecificOutput"]["additionalContext"] == text


def test_cutting_a_huge_output_does_not_expose_the_end_of_a_private_span(
    tmp_path, listener, online
):
    output = "a\n" * 50_000 + "<private>" + "b\n" * 50_000 + "wombat9</private>"
    run_hook("claude-code", bash_event(tmp_path, "cat notes", output), online)
    sent = listener.events[0]["data"]["tool_output"]["output"]
    assert len(sent) < 70_000
    assert "wombat9" not in sent


def test_the_hook_imports_only_the_standard_library():
    script = (
        "import sys; before = set(sys.modules); import agentmemory.agents.hook, "
        "agentmemory.common.redaction; "
        "print(*{name.split('.')[0] for name in set(sys.modules) - before})"
    )
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert set(imported) - sys.stdlib_module_names == {"agentmemory"}


def test_a_transcript_that_cannot_be_understood_does_not_cost_the_event(
    tmp_path, listener, online, spool
):
    item = {"type": "CommandExecution", "id": "c1", "command": "ls", "exit_code": 0}
    # In nanoseconds, as a later version might write it.
    step = {"type": "item_completed", "item": item, "started_at_ms": 1_772_000_000 * 10**9}
    transcript = tmp_path / "rollout.jsonl"
    transcript.write_text(json.dumps({"payload": step}))
    fields = {"transcript_path": str(transcript), "last_assistant_message": "Done."}
    run_hook("codex", claude_event("Stop", tmp_path) | fields, online)
    assert [event["data"] for event in listener.events] == [{"message": "Done."}]
    assert "OverflowError" in spool.state().last_error
