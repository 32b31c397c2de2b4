import json
from datetime import datetime

import pytest

from agentmemory.agents import transcript_tail
from agentmemory.agents.hosts.codex.hook import HOST
from agentmemory.agents.hosts.codex.scripts import calls_in
from agentmemory.common.tool_calls.arguments import read_arguments
from tests.support.plain_events import ended, from_hook, from_transcript, told
from tests.support.transcripts import CWD, at, write_lines

PATCH = "*** Begin Patch\n*** Update File: cart.py\n@@\n-a\n+b\n*** End Patch"
DONE = "Script completed\nWall time 0.1 seconds\nOutput:\n"


def line(second, layer, **payload):
    return {"timestamp": at(second), "type": layer, "payload": payload}


def header(**fields):
    return line(0, "session_meta", **{"id": "t1", "cwd": CWD, **fields})


def event(second, kind, **fields):
    return line(second, "event_msg", type=kind, **fields)


def ran(second, command, output, exit_code, *, since=None, **fields):
    item = {
        "type": "CommandExecution",
        "id": f"exec-{second}",
        "command": ["/bin/bash", "-lc", command],
        "aggregated_output": output,
        "exit_code": exit_code,
        **fields,
    }
    started = int(datetime.fromisoformat(at(since or second)).timestamp() * 1000)
    return event(second, "item_completed", item=item, started_at_ms=started)


def call(second, name, given, output, *between, **fields):
    kind, key = (
        ("custom_tool_call", "input") if type(given) is str else ("function_call", "arguments")
    )
    given = given if type(given) is str else json.dumps(given)
    shared = {"call_id": f"c{second}"}
    return [
        line(second, "response_item", type=kind, name=name, **shared, **{key: given}, **fields),
        *between,
        line(second + 2, "response_item", type=f"{kind}_output", output=output, **shared),
    ]


def script(second, code, *printed, between=(), opening=DONE):
    return call(second, "exec", code, [{"text": text} for text in (opening, *printed)], *between)


def whole(output, **fields):
    return json.dumps({"wall_time_seconds": 0.2, "output": output, **fields})


def after_command(path, call_id="exec-1"):
    return from_hook(
        HOST,
        "PostToolUse",
        transcript_path=path and str(path),
        tool_name="Bash",
        tool_input={"command": "./deploy.sh"},
        tool_response="no config",
        tool_use_id=call_id,
    )


def test_the_hook_and_the_import_make_one_event_of_a_scripted_command(tmp_path):
    item = ran(1, "./deploy.sh", "no config", 3)
    code = 'text(await tools.exec_command({cmd: "./deploy.sh"}))'
    lines = [header(), *script(0, code, whole("no config", exit_code=3), between=[item])]
    (imported,) = from_transcript(tmp_path, lines)
    (live,) = after_command(tmp_path / "transcript.jsonl")
    assert told([live]) == [("./deploy.sh", ended("no config", 3))]
    assert (live.data, live.event_id, live.at) == tuple(
        imported[key] for key in ("data", "eventId", "timestamp")
    )


@pytest.mark.parametrize(("padding", "found"), [(0, True), (500, True), (5000, False)])
def test_only_the_end_of_the_transcript_is_searched(tmp_path, monkeypatch, padding, found):
    monkeypatch.setattr(transcript_tail, "_READS", (400, 2000))
    lines = [header(), ran(1, "./deploy.sh", "", 3), ran(12, "ls", "x" * padding, 0)]
    (live,) = after_command(write_lines(tmp_path / "r.jsonl", lines))
    assert live.data["tool_output"].get("exit_code") == (3 if found else None)


def test_with_no_transcript_the_outcome_is_unknown(tmp_path):
    for path in (None, tmp_path, tmp_path / "gone.jsonl", "a\0b"):
        assert told(after_command(path)) == [("./deploy.sh", {"output": "no config"})]


def test_a_command_that_outlasted_its_call_is_sent_when_the_turn_ends(tmp_path):
    lines = [
        header(),
        event(0, "task_started"),
        *call(1, "exec_command", {"cmd": "make"}, "running"),
        *call(5, "exec_command", {"cmd": "ls"}, "", ran(6, "ls", "", 0, since=5)),
        ran(9, "make", "no rule", 2, since=1),
    ]
    imported = from_transcript(tmp_path, lines)
    path = str(tmp_path / "transcript.jsonl")
    late, reply = from_hook(HOST, "Stop", transcript_path=path, last_assistant_message="Done")
    assert told([late, reply]) == [("make", ended("no rule", 2)), "Done"]
    assert told(imported) == [("ls", ended("")), *told([late])]
    assert (late.event_id, late.at) == (imported[1]["eventId"], at(9))


def test_a_compaction_is_read_from_the_transcript(tmp_path):
    message = "Another language model started to solve this problem. Its summary:\nHalf done."
    imported = from_transcript(tmp_path, [header(), line(4, "compacted", message=message)])
    path = str(tmp_path / "transcript.jsonl")
    live, _start = from_hook(HOST, "SessionStart", transcript_path=path, source="compact")
    assert told([live]) == told(imported) == ["Half done."]


def test_what_the_agent_did_not_run_is_left_out(tmp_path):
    lines = [
        header(),
        ran(1, "rm -r src", "", None, status="declined"),
        ran(2, "whoami", "dev", 0, source="user_shell"),
        *call(3, "apply_patch", PATCH, "apply_patch verification failed: no such line"),
        *call(6, "apply_patch", PATCH, "patch rejected by user"),
        *call(9, "update_plan", {}, "unsupported call: update_plan"),
        event(12, "patch_apply_end", call_id="exec-9", success=False, changes={"a.py": {}}),
    ]
    assert from_transcript(tmp_path, lines) == []


def test_every_applied_patch_is_one_edit(tmp_path):
    changes = {
        "new.py": {"type": "add", "content": "x = 1\n"},
        "old.py": {"type": "delete", "content": "gone"},
        "a.py": {"type": "update", "unified_diff": "@@\n-1\n+2\n", "move_path": "b.py"},
    }
    nested = event(1, "patch_apply_end", call_id="exec-1", success=True, changes=changes)
    direct = event(6, "patch_apply_end", call_id="c5", success=True, changes={"cart.py": {}})
    lines = [
        header(),
        *script(0, "await tools.apply_patch(patch)", "{}", between=[nested]),
        *call(5, "apply_patch", PATCH, "Exit code: 0\nOutput:\nSuccess.", direct),
    ]
    first, second = (each["data"]["tool_input"] for each in from_transcript(tmp_path, lines))
    assert read_arguments(first).paths == ("a.py", "b.py", "new.py", "old.py")
    assert "+x = 1" in first["command"]
    assert second == {"command": PATCH}


def test_an_older_transcript_gives_the_commands_of_its_scripts(tmp_path):
    start = 'const r = await tools.exec_command({cmd:"%s", yield_time_ms:1000}); text(r.output)'
    poll = 'text(await tools.write_stdin({session_id: 71, chars: ""}))'
    lines = [
        header(),
        *script(0, start % 'grep \\"a b\\" x', "a b"),
        *script(3, start % "make", "one\n", "SESSION_ID=71"),
        *script(6, poll, whole("two", exit_code=2)),
        *script(9, start % "tox", opening="Script running with cell ID 4\nOutput:\n"),
        *call(12, "wait", {"cell_id": "4"}, [{"text": DONE}, {"text": whole("ok", exit_code=0)}]),
        *script(15, start % "serve", whole("up", session_id=72)),
        event(20, "task_complete"),
    ]
    assert told(from_transcript(tmp_path, lines)) == [
        ('grep "a b" x', {"output": "a b"}),
        ("make", ended("one\ntwo", 2)),
        ("tox", ended("ok")),
        ("serve", {"output": "up", "running": True}),
    ]


@pytest.mark.parametrize(
    "code",
    [
        'for (const cmd of ["cat .env"]) text(await tools.exec_command({cmd}))',
        'text(await tools.exec_command({cmd: "cat " + file}))',
        "text(await tools.exec_command({cmd: `cat ${file}`}))",
        'text(await tools.exec_command({cmd: "ls"})); text(await tools["exec_command"](more))',
        'text(await tools.write_stdin({session_id: 5, chars: "cat .env\\n"}))',
    ],
)
def test_output_that_no_known_command_printed_is_not_kept(tmp_path, code):
    shell = script(0, 'text(await tools.exec_command({cmd: "sh"}))', whole("", session_id=5))
    lines = [header(), *shell, *script(3, code, "DB=plumcake"), event(9, "task_complete")]
    events = from_transcript(tmp_path, lines)
    assert events
    assert "plumcake" not in str(events)


def test_a_script_is_read_as_javascript_writes_it():
    code = """// tools.skipped()
        const note = "tools.quoted({cmd: 'no'})";
        await tools.exec_command({ prefix: ["a", "b"], 'cmd': 'echo \\'h\\u00e9\\'\\n' })"""
    assert calls_in(code) == [("exec_command", {"cmd": "echo 'hé'\n"})]


def test_a_polled_command_is_one_event_and_an_upgrade_loses_none(tmp_path):
    status = "Chunk ID: a1\nWall time: 1 seconds\nProcess %s\nOutput:\n%s"
    lines = [
        header(),
        *call(0, "exec_command", {"cmd": "make"}, status % ("running with session ID 8", "a")),
        *call(3, "write_stdin", {"session_id": 8}, status % ("exited with code 1", "b")),
        *call(6, "exec_command", {"cmd": "rm x"}, "exec command rejected by user"),
        event(10, "task_started"),
        *call(11, "exec_command", {"cmd": "ls"}, "Output:\n", ran(12, "ls", "", 0)),
    ]
    assert told(from_transcript(tmp_path, lines)) == [("make", ended("ab", 1)), ("ls", ended(""))]


def test_a_subagent_joins_the_top_session_and_a_helper_is_left_out(tmp_path):
    family = {"id": "t3", "parent_thread_id": "t2", "session_id": "t1"}
    work = [
        event(1, "user_message", message="Look into it"),
        ran(2, "ls", "", 0),
        event(3, "agent_message", message="Nothing there"),
        line(4, "response_item", type="agent_message", recipient="/root/a", content="Thanks"),
    ]
    events = from_transcript(tmp_path, [header(**family), *work])
    assert [(each["sessionId"], each["hookType"]) for each in events] == [
        ("t1", "post_tool_use"),
        ("t1", "subagent_stop"),
    ]
    assert told(events)[1] == "Nothing there"
    helper = header(**family, source={"subagent": {"other": "guardian"}})
    assert from_transcript(tmp_path, [helper, *work]) == []


def test_an_mcp_call_is_named_as_the_hook_names_it(tmp_path):
    def used(second, call_id):
        result = {"content": [{"type": "text", "text": "#7"}]}
        item = {"type": "McpToolCall", "id": call_id, "server": "forge", "tool": "open_pr"}
        return event(second, "item_completed", item={**item, "result": result})

    lines = [
        header(),
        *call(0, "open_pr", {}, "#7", used(1, "c0"), namespace="mcp__forge"),
        *script(5, "await tools.mcp__forge__open_pr({})", between=[used(6, "exec-6")]),
    ]
    assert [name for name, _ in told(from_transcript(tmp_path, lines))] == 2 * [
        "mcp__forge__open_pr"
    ]


@pytest.mark.parametrize(
    ("command", "kept"),
    [("bash", False), ("/bin/zsh -il", False), ("python3 -q", False), ("node --test", True)],
)
def test_what_an_interactive_shell_printed_is_not_kept(tmp_path, command, kept):
    lines = [header(), ran(1, command, "$ cat .env\nCOLOUR=teal", 0)]
    given = {"tool_input": {"command": command}, "tool_response": "COLOUR=teal"}
    live = from_hook(HOST, "PostToolUse", tool_name="Bash", **given)
    for recorded in (live, from_transcript(tmp_path, lines)):
        assert command in str(recorded)
        assert ("teal" in str(recorded)) == kept
