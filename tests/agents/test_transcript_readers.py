import json

import pytest
import zstandard

from agentmemory.agents.discovery import files_under, reader_for
from agentmemory.agents.transcripts.lines import TranscriptFile, UnreadableTranscriptError
from agentmemory.capture.ingest.describe import describe_call
from agentmemory.common.tool_calls.call import read_tool_call
from tests.support import transcripts as made
from tests.support.transcripts import claude_call, claude_line, write_history, write_lines

STORY = [
    made.PROMPT,
    "pytest failed: 1 failed, 4 passed — ValueError: could not convert '1,20' to a price",
    "Edited src/totals.py",
    "pytest passed: 5 passed",
    made.REPLY,
]


def events_of(path):
    return list(reader_for(path).read(TranscriptFile(path)))


def story(path):
    told = []
    for event in events_of(path):
        data = event["data"]
        if "tool_name" in data:
            output = data.get("error", data.get("tool_output"))
            call = read_tool_call(data["tool_name"], data["tool_input"], output, "error" in data)
            told.append(describe_call(call, event["cwd"]).title)
        else:
            told.append(data.get("prompt") or data.get("message") or data["summary"])
    return told


@pytest.mark.parametrize("agent", made.AGENTS)
def test_every_agent_tells_the_same_story(tmp_path, agent):
    path = write_history(tmp_path, agent)
    assert story(path) == STORY
    events = events_of(path)
    assert {(event["source"], event["cwd"]) for event in events} == {(agent, made.CWD)}
    assert (events[0]["timestamp"], events[-1]["timestamp"]) == (made.at(0), made.at(40))
    assert files_under(tmp_path) == [path]


@pytest.mark.parametrize("agent", made.AGENTS)
def test_broken_lines_are_counted_and_skipped(tmp_path, agent):
    path = write_history(tmp_path, agent)
    text = path.read_text().replace("\n", "\r\n\r\n")
    path.write_bytes(b"\xef\xbb\xbf" + text.encode() + b'[1]\n\xff\xfe\n{"type": "user", "mess')
    file = TranscriptFile(path)
    assert len(list(reader_for(path).read(file))) == len(STORY)
    assert file.broken_lines == 3


@pytest.mark.parametrize("agent", made.AGENTS)
@pytest.mark.parametrize("odd", [None, 7, [], {}, [{}], "text"])
def test_a_field_of_the_wrong_type_does_not_stop_the_reader(tmp_path, agent, odd):
    path = write_history(tmp_path, agent)
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    # A rewind, or a message replaced by a damaged one, rightly takes events away.
    damaged = [{**line, key: odd} for line in lines if "$rewindTo" not in line for key in line]
    write_lines(path, [lines[0], *damaged, *lines])
    assert {event["source"] for event in events_of(path)} == {agent}


def test_what_only_looks_like_a_prompt_is_left_out(tmp_path):
    lines = [
        claude_line(0, "user", "<system-reminder>Be brief</system-reminder>\nFix the build"),
        claude_line(0, "user", "The same line, written twice"),
        claude_line(1, "user", "Skill instructions", isMeta=True),
        claude_line(2, "user", "<command-name>/compact</command-name>"),
        claude_line(3, "user", "<task-notification>done</task-notification>"),
        claude_line(4, "user", [{"type": "text", "text": "[Request interrupted by user]"}]),
        claude_line(5, "user", "So far: nothing", isCompactSummary=True),
        claude_line(6, "user", "A brief for a subagent", isSidechain=True),
    ]
    events = events_of(write_lines(tmp_path / "s.jsonl", lines))
    assert [(event["hookType"], *event["data"].values()) for event in events] == [
        ("prompt_submit", "Fix the build", "rounding"),
        ("compact_summary", "So far: nothing", "rounding"),
    ]


def test_a_message_typed_during_a_turn_is_a_prompt_once(tmp_path):
    def queue(operation, **fields):
        return {"type": "queue-operation", "operation": operation, **fields}

    lines = [
        claude_line(0, "user", "First"),
        queue("enqueue", content="Meanwhile"),
        queue("remove"),
        queue("enqueue", content="Afterwards"),
        queue("dequeue"),
        claude_line(9, "user", "Afterwards"),
    ]
    assert story(write_lines(tmp_path / "s.jsonl", lines)) == ["First", "Meanwhile", "Afterwards"]


def test_a_subagents_tool_calls_and_report_join_its_session(tmp_path):
    side = {"isSidechain": True, "agentId": "a1"}
    lines = [
        claude_line(0, "user", "Look around", **side),
        *claude_call(1, "Grep", {"pattern": "cents"}, "src/totals.py", **side),
        claude_line(5, "assistant", "Found it", **side),
    ]
    call, report = events_of(write_lines(tmp_path / "agent-a1.jsonl", lines))
    assert (call["sessionId"], call["data"]["agent_id"]) == ("claude-1", "a1")
    assert (report["hookType"], report["data"]["last_message"]) == ("subagent_stop", "Found it")


def test_a_compressed_codex_rollout(tmp_path):
    plain = write_history(tmp_path, "codex")
    packed = plain.with_suffix(".jsonl.zst")
    packed.write_bytes(zstandard.compress(plain.read_bytes()))
    assert story(packed) == STORY
    packed.write_bytes(b"not compressed at all")
    with pytest.raises(UnreadableTranscriptError):
        story(packed)


def test_a_codex_rollout_with_only_completed_items(tmp_path):
    items = [
        {"type": "UserMessage", "content": [{"type": "text", "text": made.PROMPT}]},
        {"type": "CommandExecution", "command": "pytest -q", "exit_code": 1, "stdout": made.RED},
        {"type": "FileChange", "changes": {f"{made.CWD}/src/totals.py": {}}},
        {"type": "CommandExecution", "command": ["pytest"], "exit_code": 0, "stdout": made.GREEN},
        {"type": "AgentMessage", "content": [{"type": "Text", "text": made.REPLY}]},
    ]
    lines = [{"type": "event_msg", "payload": {"type": "item_completed", "item": i}} for i in items]
    assert story(write_lines(tmp_path / "r.jsonl", [made.codex_lines()[0], *lines])) == STORY


def test_an_older_gemini_file_is_one_object(tmp_path):
    header, *changes = made.gemini_lines()
    messages = [line for line in changes if line.get("id") not in (None, "m15")]
    path = write_history(tmp_path, "gemini").with_suffix(".json")
    path.write_text(json.dumps({**header, "messages": messages}, indent=2))
    assert story(path) == STORY


@pytest.mark.parametrize(
    "mapping",
    ["[d:\\Work\\Shop] -> [acme/shop]", "As [URI] -> [CorpusName]:\nd:\\Work\\Shop -> acme/shop"],
)
def test_antigravity_names_its_workspace_in_the_first_line(tmp_path, mapping):
    first, *rest = made.antigravity_lines()
    first["content"] += f"\n{mapping}"
    event = events_of(write_lines(tmp_path / "t.jsonl", [first, *rest]))[0]
    assert (event["cwd"], event["project"]) == ("d:\\Work\\Shop", "acme/shop")


def test_other_json_lines_are_not_a_transcript(tmp_path):
    assert reader_for(write_lines(tmp_path / "log.jsonl", [{"level": "info"}])) is None
