"""`agentmemory replay`, on made-up transcripts."""

import tempfile

import pytest

from tests.support.transcripts import claude_call, claude_line, write_history, write_lines

NO_PYTHON = "Exit code 127\nbash: python: command not found"


def write_session(folder, name, start, cured_at):
    where = {"session": name}
    lines = [
        claude_line(start, "user", "Print the report", **where),
        *claude_call(start + 5, "Bash", {"command": "python report.py"}, NO_PYTHON, True, **where),
        *claude_call(cured_at, "Bash", {"command": "python3 report.py"}, "3 rows", **where),
    ]
    return write_lines(folder / f"{name}.jsonl", lines)


@pytest.fixture
def history(tmp_path):
    """By name the files are in the wrong order, and two fail before either finds the cure."""
    folder = tmp_path / "history"
    write_session(folder, "c-first", 0, cured_at=100)
    write_session(folder, "b-beside-it", 20, cured_at=120)
    write_session(folder, "a-last", 200, cured_at=210)
    return folder


def test_it_tells_only_what_was_known_at_the_time(cli, history):
    report = cli.json("replay", history, "--examples", 5)

    assert (report["sessions"], report["events"], report["failures"]) == (3, 9, 3)
    (hints,) = (row for row in report["kinds"] if row["kind"] == "failure")
    assert (hints["count"], hints["judged"], hints["followed"]) == (1, 1, 1)
    (example,) = (each for each in report["examples"] if each["kind"] == "failure")
    assert example["at"].startswith("2026-03-02T09:03:2")
    assert "`python3 report.py`" in example["text"]
    assert "the cure was tried in 1 of 1" in cli("replay", history)


def test_it_reads_every_agents_history_and_leaves_nothing(cli, user_home, tmp_path, monkeypatch):
    def files():
        return {path: path.read_bytes() for path in user_home.rglob("*") if path.is_file()}

    for agent in ("claude-code", "codex", "gemini"):
        write_history(user_home, agent)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = files()

    assert cli.json("replay")["sessions"] == 3

    assert files() == before
    assert list(tmp_path.iterdir()) == []


def test_with_nothing_to_replay_it_says_what_to_do(cli, history):
    assert "Give a transcript" in cli("replay", expect=1)
    assert "Leave out --project" in cli("replay", history, "--project", "blog", expect=1)
    assert "would have said nothing" in cli("replay", history / "a-last.jsonl")


def test_a_damaged_transcript_is_named_and_the_rest_are_replayed(cli, history):
    (history / "broken.jsonl.zst").write_bytes(b"not compressed")
    output = cli("replay", history, expect=1)
    assert "broken.jsonl.zst" in output
    assert "Replayed 3 sessions" in output
