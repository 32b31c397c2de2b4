import json

from agentmemory.agents.hosts.antigravity.transcripts import conversation_id
from agentmemory.agents.hosts.cursor.hook import HOST
from tests.support import transcripts as made
from tests.support.plain_events import ended, from_hook, from_transcript, told

MAKE = {"tool_name": "Shell", "tool_input": {"command": "make"}}


def test_a_cursor_command_is_plain_and_a_refused_one_is_not_sent():
    output = json.dumps({"exitCode": 2, "stdout": "no rule"})
    events = from_hook(HOST, "postToolUse", tool_output=output, **MAKE)
    assert told(events) == [("make", ended("no rule", 2))]
    assert from_hook(HOST, "postToolUseFailure", failure_type="permission_denied", **MAKE) == []


def test_an_antigravity_command_has_its_code_out(tmp_path):
    events = from_transcript(tmp_path, made.antigravity_lines())
    assert told(events)[1] == ("pytest -q", ended(made.RED, 1))


def test_copies_of_two_antigravity_logs_are_two_sessions(tmp_path):
    first, *rest = made.antigravity_lines()
    logs = {"a": [first], "grown": [first, *rest], "b": [{**first, "created_at": made.at(1)}]}
    a, grown, b = (
        conversation_id(made.write_lines(tmp_path / name / "logs" / "transcript.jsonl", lines))
        for name, lines in logs.items()
    )
    assert a == grown != b


def test_an_antigravity_log_is_known_by_a_relative_path(tmp_path, monkeypatch):
    path = made.write_history(tmp_path, "antigravity")
    for folder in path.parents[:2]:
        monkeypatch.chdir(folder)
        assert conversation_id(path.relative_to(folder)) == made.ANTIGRAVITY_ID
