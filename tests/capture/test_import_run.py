"""What an import reads, in which order, and in how many processes."""

import os
import time

import pytest

from agentmemory.capture.importing import run as importing
from agentmemory.capture.importing.pool import in_processes
from agentmemory.capture.importing.run import TranscriptImport
from agentmemory.capture.records import Summary
from agentmemory.common.errors import AgentMemoryError
from tests.support.transcripts import claude_call, claude_line, codex_lines, write_lines


def commands(count, session="long"):
    calls = (
        claude_call(2 * n, "Bash", {"command": f"make step-{n}"}, "done", session=session)
        for n in range(count)
    )
    return [line for call in calls for line in call]


def written(path, lines, hours_ago=1):
    write_lines(path, lines)
    os.utime(path, (time.time() - 3600 * hours_ago,) * 2)
    return path


def imported(api, *paths, **options):
    """The run, and the batches of events that it sent."""
    batches = []

    def send(route, fields):
        if "events" in fields:
            batches.append(fields["events"])
        return api.post(route.removeprefix("POST "), **fields)

    run = TranscriptImport(send, **options)
    run.run(paths)
    return run, batches


def test_an_unchanged_file_is_not_opened_and_a_grown_one_sends_only_its_end(api, tmp_path):
    path, totals = written(tmp_path / "long.jsonl", commands(250)), []
    assert imported(api, path)[0].counts["added"] == 250
    run, batches = imported(api, path, on_progress=lambda _, total: totals.append(total))
    assert (run.files, run.counts["known"], batches, totals) == (1, 250, [], [])
    run, batches = imported(api, written(path, commands(260)))
    assert (run.counts["added"], run.counts["known"], list(map(len, batches))) == (10, 250, [60])


def test_a_file_rewritten_to_the_same_size_and_time_is_read_again(api, tmp_path):
    path = written(tmp_path / "log.jsonl", commands(2, "one"))
    imported(api, path)
    before = path.stat()
    os.utime(write_lines(path, commands(2, "two")), ns=(before.st_atime_ns, before.st_mtime_ns))
    if path.stat().st_ctime_ns == before.st_ctime_ns:
        pytest.skip("This system keeps no time of a file's last change.")
    assert imported(api, path)[0].counts["added"] == 2


def test_what_was_left_out_while_capture_was_off_comes_once_it_is_on(api, tmp_path):
    path = written(tmp_path / "log.jsonl", commands(3))
    api.post("/projects/configure", project="shop", capture=False)
    assert imported(api, path)[0].counts["ignored"] == 3
    api.post("/projects/configure", project="shop", capture=True)
    assert imported(api, path)[0].counts["added"] == 3


def test_the_newest_session_is_whole_and_summarised_before_the_next_begins(api, tmp_path):
    helper = {"session": "new", "isSidechain": True, "agentId": "a1"}
    paths = [
        written(tmp_path / "a-old.jsonl", commands(1, "old"), hours_ago=9),
        written(tmp_path / "b-middle.jsonl", commands(1, "middle"), hours_ago=5),
        written(tmp_path / "new.jsonl", [claude_line(0, "user", "Fix the totals", "new")], 7),
        written(tmp_path / "new/subagents/a1.jsonl", claude_call(5, "Bash", "ls", "x", **helper)),
    ]
    seen = []

    def look(done, total):
        summarised = [each.session_id for each in api.workspace.store.records.find(Summary)]
        seen.append((done / total, summarised))

    _, batches = imported(api, *paths, on_progress=look)
    assert [batch[0]["sessionId"] for batch in batches] == ["new", "new", "middle", "old"]
    assert batches[0][0]["hookType"] == "prompt_submit"
    shares = [share for share, _ in seen]
    assert (shares, shares[-1]) == (sorted(shares), 1)
    assert ["new"] in [summarised for _, summarised in seen]


def test_a_hooks_event_between_two_imports_is_still_recognised(api, tmp_path):
    lines = [*commands(1), claude_line(9, "user", "Now ship it", "long")]
    imported(api, written(tmp_path / "log.jsonl", lines[:-1]))
    said = {"session": "long", "timestamp": lines[-1]["timestamp"]}
    api.observe({"prompt": "Now ship it"}, "prompt_submit", **said)
    assert imported(api, written(tmp_path / "log.jsonl", lines))[0].counts["added"] == 0


def test_other_processes_prepare_what_this_one_would(api, tmp_path, monkeypatch):
    read = claude_call(600, "Read", {"file_path": "salaries.csv"}, "ada,90000", session="long")
    paths = [
        written(tmp_path / "long.jsonl", [*commands(120), *read]),
        written(tmp_path / "rollout.jsonl", codex_lines()),
    ]
    api.post("/projects/configure", project="shop", excludedPaths=["salaries.csv"])
    monkeypatch.setattr(importing, "_BYTES_FOR_A_PROCESS", 100)
    run, batches = imported(api, *paths, cores=2, local=api.workspace.system_call("import"))
    assert (run.counts["added"], batches) == (126, [])
    assert api.search("step-119")
    assert "90000" not in str(api.get("/observations", sessionId="long"))
    copies = [path.with_name(f"copy-{path.name}") for path in paths]
    for path, copy in zip(paths, copies, strict=True):
        copy.write_bytes(path.read_bytes())
    assert imported(api, *copies)[0].counts["known"] == 126


def test_a_process_that_dies_ends_the_import_with_a_message():
    with pytest.raises(AgentMemoryError, match="ended unexpectedly"):
        list(in_processes(os._exit, [1], [1], 1))
