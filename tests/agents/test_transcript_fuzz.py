"""Transcripts damaged at random: whatever is in one, an import reads it to the end."""

import copy
import json
import random

import pytest

from agentmemory.agents.discovery import reader_for
from agentmemory.agents.transcripts.lines import TranscriptFile
from tests.support import transcripts as made

ODD_VALUES = [
    *(None, True, -1, 1e308, 10**30, "", " ", "\0", "\ud800", "a" * 5000, [], {}, [[]], [{}]),
    *({"type": "tool_result"}, {"text": 7}, {"task": {"task_id": "b", "status": "failed"}}),
    *("exec", "wait", "write_stdin", "apply_patch", "TaskOutput", "Write", "queue-operation"),
    *("session_meta", "item_completed", "patch_apply_end", "mcp_tool_call_end", "task_complete"),
    *("Exit code ", "Exit code 9" + "9" * 5000, "Output: \nExit Code: ²", "Script completed\n"),
    *('tools.exec_command({cmd: "\\', '{"output": "", "metadata": 3}', "<command-name>", "</"),
    "<task-notification><task-id>\0</task-id><status>failed</status>"
    "<output-file>tasks/\0.output</output-file><summary>exit code 1</summary>",
    "0001-01-01T00:00:00+14:00",
    "9999-12-31T23:59:59Z",
]


def places(value):
    """Each container with one of its keys, at any depth."""
    keys = (
        range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


def damaged(lines, chance):
    lines = copy.deepcopy(lines)
    for _ in range(chance.randint(1, 6)):
        spots = list(places(lines))
        (holder, key), (other, other_key) = chance.choice(spots), chance.choice(spots)
        odd = chance.choice(ODD_VALUES) if chance.random() < 0.8 else other[other_key]
        holder[key] = copy.deepcopy(odd)
    return lines


def variants(home, agent, count):
    path = made.write_history(home, agent)
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    for seed in range(count):
        yield made.write_lines(path, damaged(lines, random.Random(seed)))


@pytest.mark.parametrize("agent", made.AGENTS)
def test_a_reader_gives_only_well_formed_events_and_the_same_each_time(tmp_path, agent):
    total = 0
    for path in variants(tmp_path, agent, 250):
        reader = reader_for(path)
        events, again = (list(reader.read(TranscriptFile(path))) if reader else [] for _ in "12")
        assert events == again
        for event in events:
            assert all(type(value) is str for key, value in event.items() if key != "data")
            assert event["sessionId"]
        total += len(events)
    assert total > 500


@pytest.mark.parametrize("agent", made.AGENTS)
def test_an_import_answers_and_a_second_adds_nothing(api, user_home, agent):
    for path in variants(user_home, agent, 25):
        api.post("/replay/import-jsonl", path=str(path), expect=202)
        assert api.post("/replay/import-jsonl", path=str(path))["observations"] == 0


@pytest.mark.parametrize("agent", made.AGENTS)
@pytest.mark.parametrize("depth", [70, 600, 100_000])
def test_a_deeply_nested_line_is_counted_and_the_rest_imported(api, user_home, agent, depth):
    path = made.write_history(user_home, agent)
    deep = "[" * depth + "]" * depth
    fields = f'"id": "x", "type": "user", "content": {deep}, "message": {{"content": {deep}}}'
    path.write_text(f"{{{fields}}}\n{path.read_text()}")
    reply = api.post("/replay/import-jsonl", path=str(path))
    assert (reply["observations"], reply["unreadableLines"]) == (5, 1)
