import pytest

from agentmemory.agents.hosts.claude_code.hook import HOST, is_vs_code
from tests.support.plain_events import ended, from_hook, from_transcript, told
from tests.support.transcripts import claude_call, claude_line, write_lines

MAKE = {"command": "make"}
RUNNING = {"output": "", "running": True}


def queue(operation, **fields):
    return {"type": "queue-operation", "operation": operation, **fields}


def answered(second, name, arguments, text, response, **extra):
    use, result = claude_call(second, name, arguments, text, **extra)
    return [use, {**result, "toolUseResult": response}]


def in_background(second=0, task="b1", arguments=MAKE):
    return answered(second, "Bash", arguments, "", {"stdout": "", "backgroundTaskId": task})


def notification(file, task="b1", status="failed", ending="failed with exit code 2"):
    return (
        f"<task-notification>\n<task-id>{task}</task-id>\n<output-file>{file}</output-file>\n"
        f'<status>{status}</status>\n<summary>Background command "Build" {ending}</summary>\n'
        "</task-notification>"
    )


@pytest.fixture
def output_file(tmp_path):
    path = tmp_path / "tasks" / "b1.output"
    path.parent.mkdir()
    path.write_text("no rule\n\n[exited with code 2]\n")
    return path


@pytest.mark.parametrize(
    ("response", "result"),
    [
        ({"stdout": "a", "stderr": "b", "interrupted": False}, ended("a\nb")),
        ({"stdout": "", "returnCodeInterpretation": "No matches found"}, {"output": ""}),
        ({"stdout": "half", "interrupted": True}, {"output": "half"}),
        ({"stdout": "", "backgroundTaskId": "b1"}, RUNNING),
    ],
)
def test_a_command_is_the_same_plain_event_live_and_imported(tmp_path, response, result):
    live = from_hook(HOST, "PostToolUse", tool_name="Bash", tool_input=MAKE, tool_response=response)
    imported = from_transcript(tmp_path, answered(0, "Bash", MAKE, "(as shown)", response))
    assert told(live) == told(imported) == [("make", result)]


def test_a_failed_command_has_its_code_out(tmp_path):
    error = "Exit code 2\nno rule"
    live = from_hook(HOST, "PostToolUseFailure", tool_name="Bash", tool_input=MAKE, error=error)
    imported = from_transcript(tmp_path, claude_call(0, "Bash", MAKE, error, failed=True))
    assert told(live) == told(imported) == [("make", ended("no rule", 2))]


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ("The user doesn't want to proceed with this tool use.", {}),
        ("<tool_use_error>String to replace not found in file.</tool_use_error>", {}),
        ("Permission to use Edit has been denied.", {}),
        ("Not on Fridays", {"permissionDecision": {"decision": "reject"}}),
    ],
)
def test_a_refused_edit_was_not_made(tmp_path, text, marks):
    lines = claude_call(0, "Edit", {"file_path": "a.py"}, text, failed=True, **marks)
    assert from_transcript(tmp_path, lines) == []


@pytest.mark.parametrize("mid_turn", [True, False])
def test_a_background_command_ends_once_however_that_is_told(tmp_path, output_file, mid_turn):
    text = notification(output_file)
    task = {"task_id": "b1", "task_type": "local_bash", "output": "no rule"}
    waiting, over = {**task, "status": "running"}, {**task, "status": "failed", "exitCode": 2}
    lines = [
        *in_background(),
        *answered(3, "TaskOutput", {}, "", {"task": waiting}),
        queue("enqueue", content=text),
        *([queue("remove")] if mid_turn else [queue("dequeue"), claude_line(6, "user", text)]),
        *answered(8, "TaskOutput", {}, "", {"task": over}),
    ]
    start, end = from_transcript(tmp_path, lines)
    assert told([start, end]) == [("make", RUNNING), ("make", ended("no rule", 2))]

    common = {"transcript_path": str(tmp_path / "transcript.jsonl"), "tool_name": "TaskOutput"}
    assert from_hook(HOST, "PostToolUse", tool_response={"task": waiting}, **common) == []
    live = [
        *from_hook(HOST, "UserPromptSubmit", prompt=text, source="system", **common),
        *from_hook(HOST, "PostToolUse", tool_response={"task": over}, tool_use_id="t", **common),
    ]
    assert told(live) == 2 * told([end])
    assert {(each.hook_type, each.event_id) for each in live} == {(end["hookType"], end["eventId"])}


def test_one_prompt_may_end_several_commands_and_a_stopped_one_has_no_outcome(tmp_path):
    lines = [*in_background(), *in_background(3, "b2", {"command": "tox"}), *in_background(6, "b3")]
    prompt = "\n".join(
        [
            notification("", "b1"),
            notification("", "b2", "completed", "completed (exit code 0)"),
            notification("", "b3", "killed", "was stopped"),
        ]
    )
    path = str(write_lines(tmp_path / "s.jsonl", lines))
    live = from_hook(HOST, "UserPromptSubmit", prompt=prompt, transcript_path=path)
    assert told(live) == [("make", ended("", 2)), ("tox", ended(""))]


def test_a_notification_cannot_have_another_file_read(tmp_path, output_file):
    private = tmp_path / "diary.txt"
    private.write_text("plumcake")
    output_file.unlink()
    output_file.symlink_to(private)
    for named in (private, output_file):
        lines = [*in_background(), claude_line(5, "user", notification(named))]
        assert told(from_transcript(tmp_path, lines))[1] == ("make", ended("", 2))


def test_a_slash_command_is_a_prompt_if_it_reached_the_model(tmp_path):
    def command(second, name, arguments=""):
        text = f"<command-name>{name}</command-name>\n<command-args>{arguments}</command-args>"
        return claude_line(second, "user", text)

    lines = [
        command(0, "/model", "large"),
        claude_line(1, "user", "<local-command-stdout>Set the model</local-command-stdout>"),
        command(2, "/ship", "the rounding change"),
        claude_line(3, "user", "Ship it, and write a note", isMeta=True),
        claude_line(4, "assistant", "Shipped"),
        command(5, "/exit"),
    ]
    assert told(from_transcript(tmp_path, lines)) == ["/ship the rounding change", "Shipped"]


def test_the_hosts_own_entries_in_the_queue_neither_show_nor_displace_the_users(tmp_path):
    lines = [
        claude_line(0, "user", "First"),
        queue("enqueue", content='{"task_id":"a1","description":"Look","task_type":"local_agent"}'),
        queue("remove"),
        queue("enqueue", content=notification("")),
        queue("enqueue", content="Use cents"),
        queue("dequeue"),
        claude_line(5, "user", notification("")),
        queue("remove"),
        queue("enqueue", content=notification("")),
        queue("enqueue", content="Then push"),
        queue("dequeue"),
        claude_line(9, "user", "Then push"),
        queue("enqueue", content="And tag it"),
        queue("remove"),
    ]
    said = ["First", "Use cents", "Then push", "And tag it"]
    assert told(from_transcript(tmp_path, lines)) == said


def test_words_that_announce_a_call_are_no_reply_even_as_the_last_line(tmp_path):
    line = claude_line(0, "assistant", "Let me look.")
    line["message"]["stop_reason"] = "tool_use"
    assert from_transcript(tmp_path, [line]) == []


def test_a_compaction_is_one_event_and_its_helper_none(tmp_path):
    raw = "<analysis>Let me think.</analysis>\n<summary>\nHalf done.\n</summary>"
    helper = {"agent_type": "", "last_assistant_message": raw}
    live = [
        *from_hook(HOST, "SubagentStop", **helper),
        *from_hook(HOST, "PostCompact", compact_summary=raw),
    ]
    written = (
        "This session is being continued from a previous conversation.\n\nSummary:\nHalf done.\n\n"
        "If you need specific details from before compaction, read the transcript."
    )
    lines = [
        claude_line(0, "assistant", raw, isSidechain=True, agentId="acompact-12ab"),
        claude_line(1, "user", written, isCompactSummary=True),
    ]
    assert told(live) == told(from_transcript(tmp_path, lines)) == ["Half done."]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"hookEventName": "Stop"}, True),
        ({"timestamp": "2026-03-02", "transcript_path": "C:\\chat\\transcripts\\s.jsonl"}, True),
        ({"timestamp": "2026-03-02"}, True),
        ({"timestamp": "2026-03-02", "transcript_path": "/h/.claude/projects/-a/s.jsonl"}, False),
        ({}, False),
    ],
)
def test_vs_code_is_told_from_claude_code(fields, expected):
    assert is_vs_code({"hook_event_name": "Stop", **fields}) == expected
