"""Notes that Claude Code writes to its memory folder, live and from a transcript."""

import pytest

from agentmemory.store.reader import Reader
from tests.support.hook import AgentSession, claude_event
from tests.support.transcripts import CWD, claude_call, write_lines

FOLDER = "/home/dev/.claude/projects/-home-dev-shop/memory"


def note(body, kind="project"):
    fields = f"name: cents\ndescription: How prices are kept\nmetadata:\n  type: {kind}"
    return f"---\n{fields}\n---\n\n{body}\n"


def uses(api, tool, file, response=None, folder=FOLDER, **given):
    call = {"tool_name": tool, "tool_input": {"file_path": f"{folder}/{file}", **given}}
    AgentSession(api, CWD).send(claude_event("PostToolUse", CWD, tool_response=response, **call))


def writes(api, content, file="cents.md", **where):
    uses(api, "Write", file, content=content, **where)


def memories(api):
    return api.get("/memories", latest=True)["memories"]


def texts(api):
    return sorted(memory["content"] for memory in memories(api))


def test_a_note_reaches_other_agents_and_a_rewrite_replaces_it(api):
    writes(api, note("Prices are cents."))
    writes(api, "- [Cents](cents.md) — how prices are kept\n", "MEMORY.md")
    before = {"originalFile": note("Prices are cents.")}
    uses(api, "Edit", "cents.md", before, old_string="are cents", new_string="are whole cents")
    (memory,) = memories(api)
    assert (memory["title"], memory["version"]) == ("How prices are kept", 2)
    assert (memory["project"], memory["source"]) == ("shop", "Claude Code's memory, cents.md")
    told = api.post(
        "/hook", hookType="session_start", sessionId="c", project="shop", contextLimit=9000
    )
    assert "Prices are whole cents." in told["context"]

    writes(api, note("Prices are cents.", "feedback"))
    assert [(each["content"], each["type"]) for each in memories(api)] == [
        ("Prices are cents.", "preference")
    ]


def test_a_list_of_notes_is_followed_note_by_note(api):
    writes(api, "# Shop\n- Deploy with make ship\n- The cache is Redis\n- Tests need Docker\n")
    writes(api, "# Shop\r\n- Deploy with make release\r\n- Tests need Docker\r\n")
    versions = {each["content"]: each["version"] for each in memories(api)}
    assert versions == {"Deploy with make release": 2, "Tests need Docker": 1}


def test_what_the_user_forgot_or_corrected_survives_a_rewrite(api):
    listed = "- The cache is Redis\n- Tests need Docker\n"
    writes(api, listed)
    ids = {each["content"]: each["id"] for each in memories(api)}
    api.post("/forget", memoryId=ids["The cache is Redis"])
    api.post("/evolve", memoryId=ids["Tests need Docker"], newContent="Tests need Podman")
    writes(api, listed + "- Logs go to stderr\n")
    assert texts(api) == ["Logs go to stderr", "Tests need Podman"]


def test_only_the_memory_folder_counts_and_secrets_are_masked(api):
    writes(api, note("A page of a manual"), folder="/home/dev/projects/shop/memory")
    uses(api, "Edit", "cents.md", {"originalFile": None}, old_string="a", new_string="b")
    assert memories(api) == []
    writes(api, "---\nname: a: b: [\n---\nUse API_TOKEN=fake0123456789abcdef here")
    assert texts(api) == ["Use API_TOKEN=[REDACTED_SECRET] here"]


@pytest.mark.parametrize("newest_first", [True, False])
def test_an_import_ends_with_the_latest_text_in_any_order(api, user_home, newest_first):
    sessions = [(0, "Prices are floats."), (10, "Prices are cents.")]
    for second, body in sorted(sessions, reverse=newest_first) * 2:
        given = {"file_path": f"{FOLDER}/cents.md", "content": note(body)}
        lines = claude_call(second, "Write", given, "Written", session=f"s{second}")
        path = write_lines(user_home / f".claude/projects/p/s{second}.jsonl", lines)
        api.post("/replay/import-jsonl", path=str(path))
    assert texts(api) == ["Prices are cents."]


def test_a_note_is_stored_without_reading_the_projects_other_memories(api, monkeypatch):
    """It happens inside a capture, while every other writer waits."""
    other = api.remember("Unrelated", project="shop")
    read, parse = [], Reader._parse

    def noting(reader, kind, value):
        read.append(value)
        return parse(reader, kind, value)

    monkeypatch.setattr(Reader, "_parse", noting)
    writes(api, note("Prices are cents."))
    assert [value for value in read if other["id"] in value] == []
    assert texts(api) == ["Prices are cents.", "Unrelated"]
