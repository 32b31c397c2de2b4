import pytest

from agentmemory.agents.discovery import history_of
from agentmemory.agents.hosts.gemini import transcripts
from agentmemory.agents.hosts.gemini.hook import HOST
from tests.support.hook import build_event
from tests.support.plain_events import ended, from_hook, from_transcript, told
from tests.support.transcripts import at, write_history

HEADER = {"sessionId": "g1", "startTime": at(0)}
NOTE = "<hook_context>&lt;agentmemory-context&gt;old&lt;/agentmemory-context&gt;</hook_context>"
OLDER = (
    "Command: make\nDirectory: (root)\nOutput: %s\nError: (none)\nExit Code: %s\nSignal: %s\n"
    "Background PIDs: (none)\nProcess Group PGID: 5"
)


def wrapped(text):
    return f"<untrusted_context>\n{text}\n</untrusted_context>"


def message(second, kind, content, **fields):
    return {"id": f"m{second}", "timestamp": at(second), "type": kind, "content": content, **fields}


@pytest.mark.parametrize(
    ("text", "result"),
    [
        (wrapped("Output: no rule\nExit Code: 2\nProcess Group PGID: 5"), ended("no rule", 2)),
        (wrapped("Output: (empty)\nProcess Group PGID: 5"), ended("")),
        (
            wrapped("Output: a\nError: b\nExit Code: 1\nProcess Group PGID: 5"),
            ended("a\nError: b", 1),
        ),
        (wrapped("Output: (empty)\nSignal: 9\nProcess Group PGID: 5"), ended("", 137)),
        (wrapped("Output: Exit Code: 7\nProcess Group PGID: 5"), ended("Exit Code: 7")),
        (wrapped("Command moved to background (PID: 5)."), {"output": "", "running": True}),
        (wrapped("Command was cancelled by user before it could complete."), None),
        (OLDER % ("built", 0, 0), ended("built")),
        (OLDER % ("(empty)", "(none)", 15), ended("", 143)),
    ],
)
def test_a_command_is_the_same_plain_event_live_and_imported(tmp_path, text, result):
    given = {"command": "make"}
    live = from_hook(
        HOST,
        "AfterTool",
        tool_name="run_shell_command",
        tool_input=given,
        tool_response={"llmContent": text, "returnDisplay": "shown"},
    )
    # By the time it is written down, our own hint has been added to the result.
    response = {"output": f"{text}\n\n<hook_context>a hint</hook_context>"}
    call = {"id": "c", "name": "run_shell_command", "args": given, "status": "success"}
    call["result"] = [{"functionResponse": {"response": response}}]
    imported = from_transcript(tmp_path, [HEADER, message(1, "gemini", "", toolCalls=[call])])
    assert told(live) == told(imported) == ([("make", result)] if result else [])


def test_a_failed_edit_is_a_failure_and_a_refused_one_is_nothing(tmp_path):
    response = {"llmContent": "No match", "error": {"message": "No match", "type": "edit"}}
    (live,) = from_hook(HOST, "AfterTool", tool_name="replace", tool_response=response)
    assert (live.hook_type, live.data["error"]) == ("post_tool_failure", "No match")
    refused = {"id": "c", "name": "replace", "args": {"file_path": "a.py"}, "status": "cancelled"}
    assert from_transcript(tmp_path, [HEADER, message(1, "gemini", "", toolCalls=[refused])]) == []


def test_a_call_that_gemini_refused_to_run_is_not_imported(tmp_path):
    def failed(second, error, shown):
        result = [{"functionResponse": {"response": {"error": error}}}]
        call = {"name": "read_file", "status": "error", "result": result, "resultDisplay": shown}
        return message(second, "gemini", "", toolCalls=[call])

    lines = [HEADER, failed(1, "Not allowed", "Not allowed"), failed(2, "No a.py", "Not found.")]
    assert told(from_transcript(tmp_path, lines)) == [("read_file", "No a.py")]


@pytest.mark.parametrize(
    ("later_prompts", "found"),
    [([], True), (["Go on"], True), (["Go on", "More"], False), ([f"Go on\n{NOTE}"], False)],
)
def test_a_compression_is_found_at_the_next_prompt(tmp_path, later_prompts, found):
    lines = [
        HEADER,
        message(1, "user", "<state_snapshot>\n<goal>\nHalf done.\n</goal>\n</state_snapshot>"),
        message(2, "gemini", "Got it. Thanks for the additional context!"),
        *(message(second, "user", "A kept prompt, copied") for second in (3, 4)),
        message(5, "gemini", "A kept reply, copied"),
        {"$patch": {"removeIds": ["m0"]}},
        *(message(second, "user", text) for second, text in enumerate(later_prompts, 6)),
    ]
    summary, *rest = from_transcript(tmp_path, lines)
    assert (told([summary]), len(rest)) == (["Half done."], len(later_prompts))
    live = HOST.catch_up("BeforeAgent", {"transcript_path": str(tmp_path / "transcript.jsonl")})
    expected = [(summary["data"], "m1"), ({"source": "compact"}, None)]
    assert [(each.data, each.event_id) for each in live] == (expected if found else [])


def test_a_prompt_is_stored_without_our_note_or_the_files_it_names(tmp_path):
    parts = [
        "Explain @.env",
        "\n--- Content from referenced files ---",
        "DB=plumcake",
        NOTE,
    ]
    lines = [HEADER, message(1, "user", [{"text": part} for part in parts])]
    assert told(from_transcript(tmp_path, lines)) == ["Explain @.env"]


@pytest.mark.parametrize("source", ["startup", "resume", "clear"])
def test_the_note_comes_once_with_the_first_prompt(api, tmp_path, source):
    def send(name, **fields):
        payload = {"session_id": "g1", "cwd": str(tmp_path / "shop"), **fields}
        return api.post("/hook", **build_event(HOST, name, payload, {}))["context"]

    api.remember("Prices are whole cents", project="shop")
    assert send("SessionStart", source=source) == ""
    note = send("BeforeAgent", prompt="Carry on")
    assert "whole cents" in note
    assert "a note on earlier work" in HOST.reply("BeforeAgent", note)["systemMessage"]
    assert send("SessionStart", source="resume") == send("BeforeAgent", prompt="And now?") == ""


def test_history_is_found_under_gemini_cli_home(tmp_path, monkeypatch):
    path = write_history(tmp_path / "elsewhere", "gemini")
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "elsewhere"))
    assert history_of(transcripts) == [path]
