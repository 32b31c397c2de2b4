import json
from datetime import datetime

import pytest
import zstandard

from agentmemory.agents.discovery import reader_for
from agentmemory.agents.transcripts.lines import TranscriptFile
from agentmemory.capture.records import Observation, Session
from tests.support import transcripts as made
from tests.support.git import make_repository
from tests.support.server import run_cli
from tests.support.transcripts import claude_call, claude_line, write_history, write_lines

STEPS = 5
ANTIGRAVITY_SESSION = "antigravity_0a1b2c3d_4e5f_6071"


def imported(api, path):
    return api.post("/replay/import-jsonl", path=str(path), expect=202)["observations"]


def stored(api):
    return api.get("/observations", order="oldest", limit=1000)["observations"]


def through_hooks(api, path, *, ids, only=slice(None), late=False):
    """Send a transcript's events as a hook would have, or with no `ids` as the Node hooks do."""
    for event in list(reader_for(path).read(TranscriptFile(path)))[only]:
        data = event["data"]
        if not (ids and "tool_name" in data):
            event.pop("eventId", None)
        if data.get("tool_name") == "Bash" and not ids:
            data["tool_output"] = {"stdout": data["tool_output"]["output"], "stderr": ""}
        if event["hookType"] == "post_tool_failure" and not ids:
            data["tool_input"] = json.dumps(data["tool_input"])
        moment = event["timestamp"].replace(".000", ".250")
        event["timestamp"] = moment.replace("T09", "T15") if late else moment
        api.post("/observe", project="shop", **event)


@pytest.mark.parametrize("agent", made.AGENTS)
def test_an_import_keeps_times_and_a_second_adds_nothing(api, user_home, agent):
    path = write_history(user_home, agent)
    assert (imported(api, path), imported(api, path)) == (STEPS, 0)
    (session,) = api.get("/sessions")["sessions"]
    assert (session["startedAt"], session["endedAt"]) == (made.at(0), made.at(40))
    assert (session["project"], session["source"], session["status"]) == (
        "shop",
        agent,
        "completed",
    )
    assert session["summary"]["filesModified"] == ["src/totals.py"]


@pytest.mark.parametrize("agent", made.AGENTS)
@pytest.mark.parametrize(("ids", "late"), [(True, False), (False, False), (False, True)])
def test_a_session_captured_by_hooks_is_not_doubled(api, user_home, agent, ids, late):
    path = write_history(user_home, agent)
    through_hooks(api, path, ids=ids, late=late)
    assert (imported(api, path), imported(api, path)) == (0, 0)
    assert len(stored(api)) == STEPS


@pytest.mark.parametrize("setting", [{"capture": False}, {"excludedPaths": ["salaries.csv"]}])
def test_work_in_another_repository_obeys_its_settings(api, user_home, setting):
    shop, payroll = user_home / "shop", user_home / "payroll"
    for repository in (shop, payroll):
        make_repository(repository)
        (repository / "src").mkdir()
    api.post("/projects/resolve", name="payroll", root=str(payroll.resolve()))
    api.post("/projects/configure", project="payroll", **setting)
    read = {"command": "cat salaries.csv"}
    lines = [
        claude_line(0, "user", "Compare the two", cwd=str(shop)),
        *claude_call(1, "Bash", read, "quince", cwd=str(payroll / "src")),
        *claude_call(3, "Bash", read, "medlar", cwd=str(shop / "src")),
    ]

    imported(api, write_lines(user_home / ".claude/projects/shop/claude-1.jsonl", lines))

    assert "quince" not in json.dumps(stored(api))
    assert "medlar" in json.dumps(stored(api))


@pytest.mark.parametrize("ids", [True, False])
def test_an_import_fills_in_what_the_hooks_missed(api, user_home, ids):
    path = write_history(user_home, "claude-code")
    through_hooks(api, path, ids=ids, only=slice(3, 4))
    assert imported(api, path) == STEPS - 1
    kinds = ["conversation", "error", "file_edit", "command_run", "conversation"]
    assert [each["type"] for each in stored(api)] == kinds


def test_spooled_events_that_arrive_after_an_import_are_not_doubled(api, user_home):
    path = write_history(user_home, "claude-code")
    imported(api, path)
    through_hooks(api, path, ids=True)
    assert len(stored(api)) == STEPS


def test_a_transcript_that_grew_adds_its_new_steps_repeats_included(api, user_home):
    path = write_history(user_home, "claude-code")
    imported(api, path)
    again = [
        claude_line(50, "user", made.PROMPT),
        *claude_call(60, "Bash", {"command": "pytest -q"}, made.GREEN),
    ]
    write_lines(path, [*made.claude_lines(), *again])
    assert imported(api, path) == 2


@pytest.mark.parametrize("by_hooks", [True, False])
@pytest.mark.parametrize("whole", [True, False])
def test_what_was_forgotten_does_not_come_back(api, user_home, by_hooks, whole):
    path = write_history(user_home, "claude-code")
    through_hooks(api, path, ids=True) if by_hooks else imported(api, path)
    api.advance(hours=1)
    ids = {} if whole else {"observationIds": [stored(api)[0]["id"]]}
    api.post("/forget", sessionId="claude-1", **ids)
    assert imported(api, path) == 0
    assert made.PROMPT not in str(api.get("/export"))


def test_secrets_are_masked_before_long_output_is_cut(api, user_home):
    output = "export API_TOKEN=fake0123456789abcdef\n" * 5000
    lines = [
        *claude_call(0, "Bash", {"command": "env"}, output),
        *claude_call(5, "Read", {"file_path": f"{made.CWD}/.env"}, "DB=plain-words"),
        *claude_call(9, "mcp__agentmemory__memory_recall", {}, "old news"),
    ]
    assert imported(api, write_lines(user_home / ".claude/projects/p/s.jsonl", lines)) == 2
    for text in ("fake01", "abcdef", "plain-words", "old news"):
        assert text not in str(stored(api))


def test_the_server_reads_only_inside_transcript_folders(api, user_home):
    outside = write_lines(user_home / "private" / "s.jsonl", made.claude_lines())
    folder = user_home / ".claude" / "projects"
    folder.mkdir(parents=True)
    (folder / "link.jsonl").symlink_to(outside)
    for path in (outside, user_home, folder / ".." / ".." / "private", folder / "link.jsonl"):
        api.post("/replay/import-jsonl", path=str(path), expect=403)
    for path in ("a\0b", "~nobody-here/x", folder / ("x" * 300), folder / "missing"):
        response = api.http.post("/agentmemory/replay/import-jsonl", json={"path": str(path)})
        assert response.is_client_error
    assert api.post("/replay/import-jsonl")["discovered"] == 0
    assert stored(api) == []


def test_antigravity_sync(api, user_home):
    api.post("/antigravity/sync", expect=404)
    write_history(user_home, "antigravity")
    api.post("/antigravity/sync", currentConversationId="../../x", expect=404)
    assert "mode" in api.post("/antigravity/sync", mode="some", expect=400)["error"]
    sync = {"mode": "current_folder", "currentFolder": made.CWD[:-1]}
    assert api.tool("memory_antigravity_sync", **sync)["syncedSessions"] == []
    reply = api.tool("memory_antigravity_sync", **{**sync, "currentFolder": made.CWD})
    assert (reply["syncedSessions"], reply["observationsAdded"]) == ([made.ANTIGRAVITY_ID], STEPS)
    reply = api.tool("memory_antigravity_sync_all")
    assert reply["observationsAdded"] == 0
    assert reply["crystallizations"][ANTIGRAVITY_SESSION]["summary"]["title"] == made.PROMPT
    assert reply["reflections"][ANTIGRAVITY_SESSION]["success"]


def test_the_command_finds_all_local_history_and_names_what_it_cannot_read(user_home):
    paths = [write_history(user_home, agent) for agent in made.AGENTS]
    damaged = paths[1].with_name("rollout-damaged.jsonl.zst")
    damaged.write_text("not compressed")
    result = run_cli("import", expect=1)
    assert f"Added {4 * STEPS} observations from 4 transcripts." in result.stdout
    assert str(damaged) in result.stderr
    days = run_cli("timeline", "--days", 36500, TZ="UTC").stdout
    assert days.count(f"shop: {made.PROMPT}") == days.count("pytest failed") == 4


def test_the_command_refuses_what_is_no_transcript(tmp_path):
    path = write_lines(tmp_path / "log.jsonl", [{"level": "info"}])
    assert "Found nothing to import" in run_cli("import", path, expect=1).stderr


def test_the_demo_leaves_the_real_store_alone(user_home, tmp_path):
    shown = run_cli("demo", TMPDIR=tmp_path, TEMP=tmp_path).stdout
    assert "Refuse a second code" in shown
    assert "docker compose up -d db" in shown
    assert list(user_home.iterdir()) == list(tmp_path.iterdir()) == []


def test_a_cut_compressed_file_is_named_and_its_readable_part_imported(user_home):
    lines = [json.dumps(line).encode() + b"\n" for line in made.codex_lines()]
    packed = zstandard.compress(b"".join(lines[:7])) + zstandard.compress(b"".join(lines[7:]))
    path = user_home / "rollout-1.jsonl.zst"
    for size, added in ((20, 0), (len(packed) - 20, 2)):
        path.write_bytes(packed[:size])
        result = run_cli("import", path, expect=1)
        assert f"Added {added} observations" in result.stdout
        assert "cut short" in result.stderr


def test_what_the_first_release_imported_is_not_imported_again_in_another_shape(api, user_home):
    script = {"tool_name": "exec", "tool_input": 'tools.exec_command({cmd: "pytest -q"})'}
    api.observe(script, session="codex-1", timestamp=made.at(11), eventId="script-1")
    with api.workspace.system_call("test").write() as transaction:
        session = api.workspace.store.records.get(Session, "codex-1")
        transaction.put(session.changed(imported_until=datetime.fromisoformat(made.at(16))))
    assert imported(api, write_history(user_home, "codex")) == STEPS - 2


def test_a_prompt_that_the_first_release_stored_with_markup_is_recognised(api, user_home):
    api.observe({"prompt": "x"}, "prompt_submit", "gemini-1", timestamp=made.at(0))
    with api.workspace.system_call("test").write() as transaction:
        prompt = api.workspace.store.records.get(Observation, stored(api)[0]["id"])
        transaction.put(prompt.changed(user_prompt=f"<hook_context></hook_context> {made.PROMPT}"))
    assert imported(api, write_history(user_home, "gemini")) == STEPS - 1


@pytest.mark.parametrize(
    "prompt",
    [
        f"<system_instruction>Be brief.</system_instruction>\n{made.PROMPT}",
        f"Implement the following plan:\n\n# Plan: {made.PROMPT}\n\n## Context\nThey drift.",
    ],
)
def test_a_raw_prompt_titles_its_session_with_the_request(api, prompt):
    api.post("/hook", hookType="prompt_submit", sessionId="s", project="p", data={"prompt": prompt})
    summary = api.post("/summarize", sessionId="s")["summary"]
    (session,) = api.get("/sessions")["sessions"]
    assert summary["title"] == session["firstPrompt"] == stored(api)[0]["title"] == made.PROMPT
