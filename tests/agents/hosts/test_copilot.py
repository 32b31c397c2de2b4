"""Copilot CLI's hooks and logs, in the cases that tests/live does not bring about."""

import json
import subprocess

import pytest

from agentmemory.agents.known import known_agents
from tests.support.hook import HOOK, RecordingServer, user_environment
from tests.support.setup import read, set_up, write

BUILD = {"command": "make release", "description": "Build"}
STARTED = "<command started in background with shellId: 4>"
ENDED = "disk is full\n<shellId: 4 completed with exit code 2>"


class Log:
    """A session's `events.jsonl`, one second a line."""

    def __init__(self, home, session="s1"):
        self.path = home / ".copilot" / "session-state" / session / "events.jsonl"
        self.path.parent.mkdir(parents=True)
        self.count = 0
        place = {"cwd": str(home / "shop"), "branch": "tax"}
        self.add("session.start", sessionId=session, copilotVersion="1.0", context=place)

    def add(self, kind, agent=None, **data):
        self.count += 1
        self.now = f"2026-03-01T10:00:{self.count:02}.000Z"
        line = {"type": kind, "data": data, **({"agentId": agent} if agent else {})}
        line |= {"id": f"e{self.count}", "timestamp": self.now}
        with self.path.open("a") as file:
            print(json.dumps(line, separators=(",", ":")), file=file)

    def call(self, tool, arguments, text=None, error=None, agent=None):
        # Some providers give every call the same id.
        self.add("tool.execution_start", agent, toolCallId="c", toolName=tool, arguments=arguments)
        outcome = {"error": error} if error else {"result": {"content": text}}
        self.add("tool.execution_complete", agent, toolCallId="c", **outcome)

    def say(self, words):
        self.add("assistant.message", content=words, toolRequests=[])
        self.add("assistant.turn_end")

    def stop(self):
        return {"transcript_path": str(self.path), "timestamp": self.now}


def hook_output(payload, home, url):
    return subprocess.check_output(
        [*HOOK, "copilot"], input=json.dumps(payload), env=user_environment(home, url), text=True
    )


@pytest.fixture
def log(user_home):
    return Log(user_home)


@pytest.fixture
def send(user_home):
    """Run the hook, and return the events that it posted."""
    with RecordingServer() as server:

        def send(name, **fields):
            server.events.clear()
            payload = {"hook_event_name": name, "session_id": "s1", "cwd": str(user_home), **fields}
            hook_output(payload, user_home, server.url)
            return list(server.events)

        yield send


def result(tool, arguments, text):
    return {
        "tool_name": tool,
        "tool_input": arguments,
        "tool_result": {"text_result_for_llm": text},
    }


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        (ENDED, {"output": "disk is full", "exit_code": 2}),
        ("ok\n<exited with exit code 0>", {"output": "ok", "exit_code": 0}),
        (STARTED, {"output": "", "running": True}),
        (
            "half\n<command with shellId: 4 is still running after 30 seconds. Use read_bash.>",
            {"output": "half", "running": True},
        ),
        (f"{ENDED}\nwas in the file", {"output": f"{ENDED}\nwas in the file"}),
        (
            "Output too large to read at once (1 MB). Saved to: /tmp/x\nUse grep.\n\n"
            f"Preview (first 500 chars):\n{ENDED}",
            {"output": "disk is full", "exit_code": 2},
        ),
    ],
)
def test_a_commands_state_is_taken_from_its_last_line(send, text, plain):
    (event,) = send("PostToolUse", **result("Bash", BUILD, text))
    assert event["data"]["tool_output"] == plain


def test_the_end_of_a_long_command_is_stored_as_that_command(send, log):
    log.call("bash", BUILD, STARTED)
    waiting = "<command with shellId: 4 is still running after 5 seconds. Wait.>"

    assert send("PostToolUse", **result("read_bash", {"shellId": "4"}, waiting)) == []
    (event,) = send("PostToolUse", **result("read_bash", {"shellId": "4"}, ENDED))

    assert event["data"]["tool_input"] == BUILD
    assert event["data"]["tool_output"] == {"output": "disk is full", "exit_code": 2}
    log.call("read_bash", {"shellId": "4"}, ENDED)
    assert send("PostToolUse", **result("read_bash", {"shellId": "4"}, ENDED)) == []
    assert [again["eventId"] for again in send("Stop", **log.stop())] == [event["eventId"]]


def test_late_output_from_an_excluded_file_is_withheld(send, log):
    log.call("bash", {"command": "sleep 60; cat .env"}, STARTED)
    (event,) = send("PostToolUse", **result("read_bash", {"shellId": "4"}, f"A=quince\n{ENDED}"))
    assert "quince" not in json.dumps(event)


def test_a_turns_end_brings_what_no_hook_reported_in_that_turn(send, log):
    log.add("session.compaction_complete", summaryContent="Old summary")
    log.say("Old reply")
    log.call("bash", BUILD, STARTED)
    log.add("session.compaction_complete", summaryContent="New summary")
    log.call("read_bash", {"shellId": "4"}, ENDED)
    log.say("The build failed.")

    summary, ending, reply = send("Stop", **log.stop())

    assert summary["data"] == {"summary": "New summary"}
    assert ending["data"]["tool_output"]["exit_code"] == 2
    assert reply["data"] == {"message": "The build failed."}
    assert summary["timestamp"] < ending["timestamp"] < reply["timestamp"]


def test_a_subagent_of_a_subagent_works_in_the_users_session(send, log, user_home):
    Log(user_home, "another")
    log.add("subagent.started", "outer")
    inner = {"session_id": "inner", "agent_id": "inner", "parent_agent_id": "outer"}

    (event,) = send("PostToolUse", **result("Bash", BUILD, ENDED), **inner)

    assert (event["sessionId"], event["data"]["agent_id"]) == ("s1", "inner")
    (task,) = send("UserPromptSubmit", prompt="Build it", **inner)
    assert (task["hookType"], task["sessionId"]) == ("subagent_start", "s1")
    assert "Build it" not in json.dumps(task)


@pytest.mark.parametrize(
    "fields",
    [
        {"prompt": "<system_notification>\nShell 4 has exited.\n</system_notification>"},
        {"prompt": "Typed in VS Code", "transcript_path": "/code/transcripts/s1.jsonl"},
    ],
)
def test_only_what_was_typed_into_copilot_is_a_prompt(send, fields):
    assert send("UserPromptSubmit", **fields) == []


def test_the_note_comes_again_with_the_prompt_after_a_compaction(server, user_home):
    def told(name, **fields):
        payload = {"hook_event_name": name, "session_id": "s1", "cwd": str(user_home), **fields}
        return hook_output(payload, user_home, server.url)

    server.post("/remember", content="Prices are in cents", project=user_home.name)
    assert "Prices are in cents" in told("SessionStart")
    assert not told("UserPromptSubmit", prompt="Go on")
    assert not told("PreCompact")
    assert "Prices are in cents" in told("UserPromptSubmit", prompt="Go further")


def test_the_user_sees_one_line_when_the_model_gets_a_note(user_home):
    with RecordingServer() as server:
        server.body = b'{"context": "A note"}'
        printed = hook_output({"hook_event_name": "SessionStart"}, user_home, server.url)
    shown, answer = map(json.loads, printed.splitlines())
    assert shown["type"] == "progress"
    assert shown["message"].startswith("agentmemory ")
    assert answer == {"additionalContext": "A note"}


def test_an_import_keeps_what_happened_and_nothing_else(cli, log):
    hint = '\n\nTool "bash" succeeded. Additional guidance from postToolUse hooks:\nTry again'
    log.add("user.message", content="Make a release")
    log.add("user.message", content="How to release", source="skill-release")
    log.add("user.message", content="Go on", isAutopilotContinuation=True)
    log.add("assistant.message", content="I will build it.", toolRequests=[])
    log.call("bash", BUILD, ENDED + hint)
    log.add("assistant.turn_end")
    log.call("bash", {"command": "rm -r /"}, error={"message": "No.", "code": "denied"})
    log.call("view", {"path": "gone.txt"}, error={"message": "No such path", "code": "failure"})
    log.call("create", {"path": "NEWS", "file_text": "Faster"}, "Created", agent="helper")
    log.say("It failed.")

    assert cli.json("import")["observations"] == 5
    assert cli.json("import")["observations"] == 0

    stored = sorted(cli.api.get("/observations")["observations"], key=lambda o: o["timestamp"])
    kinds = ["conversation", "error", "error", "file_write", "conversation"]
    assert [each["type"] for each in stored] == kinds
    assert stored[1]["toolOutput"] == {"output": "disk is full", "exit_code": 2}
    (session,) = cli.api.get("/sessions")["sessions"]
    assert (session["id"], session["project"], session["branch"]) == ("s1", "shop", "tax")


def test_setup_follows_copilot_home_and_remove_leaves_nothing(monkeypatch, tmp_path):
    monkeypatch.setenv("COPILOT_HOME", str(tmp_path))
    set_up("copilot")

    (handler,) = read(tmp_path / "hooks" / "agentmemory.json")["hooks"]["Stop"]
    assert handler["bash"] == "'/opt/my tools/agentmemory-hook' copilot || true"
    assert read(tmp_path / "mcp-config.json")["mcpServers"]["agentmemory"]["tools"] == ["*"]
    set_up("copilot", None)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_the_nearest_setting_decides_whether_hooks_are_off(user_home, tmp_path):
    obstacles = known_agents()["copilot"].obstacles
    write(user_home / ".copilot" / "settings.json", {"disableAllHooks": True})
    assert ["disableAllHooks" in each.message for each in obstacles(tmp_path)] == [True]
    write(tmp_path / ".github" / "copilot" / "settings.json", {"disableAllHooks": False})
    assert not list(obstacles(tmp_path))
