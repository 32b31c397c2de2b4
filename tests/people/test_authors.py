"""A record's author is the holder of the token that created it, and nothing changes that."""

import json

import pytest

from agentmemory.agents.spool import Spool
from agentmemory.client.address import ServerAddress
from agentmemory.recall.hook.spooled import take_spooled_events
from tests.support.mcp import tool
from tests.support.people import Person
from tests.support.server import run_cli
from tests.support.transcripts import write_history


def stored(api, record_id):
    return api.get("/record", id=record_id)["record"]


def test_a_token_names_its_holder_in_one_spelling(admin):
    assert admin.post("/tokens", holder=" Zoe\u0308  K. ")["holder"] == "Zoë K."
    admin.post("/tokens", holder="zoë k.", label="laptop")
    admin.post("/tokens", label="build server")
    holders = [token.get("holder", "") for token in admin.get("/tokens")["tokens"]]
    assert sorted(holders) == ["", "Zoë K.", "Zoë K."]


@pytest.mark.parametrize("name", ["</memory>", "a: b", "-x", "a\u202eb", "x" * 65, ["a"]])
def test_a_holder_must_be_a_plain_name(admin, name):
    assert "holder" in admin.post("/tokens", holder=name, expect=400)["error"]


def test_the_author_is_in_replies_hits_the_audit_log_and_exports(admin, first, second):
    memory = first.remember("Invoices round half to even.", author="second", agentId="second")
    assert memory["author"] == "first"
    for shape in ("full", "compact", "narrative"):
        (hit,) = second.post("/search", query="invoices round", format=shape)["results"]
        assert hit["author"] == "first"
    second.remember("Refunds need a receipt.")
    (entry,) = second.get("/audit", author="first")["entries"]
    assert (entry["author"], entry["agentId"]) == ("first", "second")
    assert {each["author"] for each in admin.get("/export")["memories"]} == {"first", "second"}


def test_tools_sign_what_they_save(first):
    assert first.tool("memory_save", content="Tag releases.")["memory"]["author"] == "first"
    assert first.tool("memory_lesson_save", content="Pin the clock.")["lesson"]["author"] == "first"


def test_a_session_its_observations_and_its_summary_are_signed(admin, first, second):
    first.observe({"prompt": "Add refunds", "author": "second"}, hook="prompt_submit")
    first.run_command("make test", "ok")
    second.post("/session/end", sessionId="s1")
    second.post("/summarize", sessionId="s1")
    admin.run_command("make lint", "ok")
    admin.run_jobs()
    export = admin.get("/export")
    records = [*export["sessions"], *export["summaries"], *export["observations"]["s1"]]
    assert [each["author"] for each in records] == ["first"] * 5


def test_a_token_with_no_holder_cannot_write_as_a_session_s_author(admin, first):
    first.run_command("make test", "ok")
    added = Person(admin, None).run_command("make deploy", "ok")
    assert "author" not in stored(admin, added["observationId"])


def test_an_edit_keeps_the_author_and_its_history_names_the_editor(admin, first, second):
    slot = first.post("/slot", label="deploys", content="On Mondays.", project="shop")["slot"]
    second.post("/slot", label="deploys", content="On Tuesdays.", project="shop")
    history = admin.get("/record", id=slot["id"])
    assert history["record"]["author"] == "first"
    assert history["versions"][-1]["replacedBy"] == "second"
    admin.post("/projects/rename", source="shop", target="store")
    assert admin.get("/slot", label="deploys", project="store")["slot"]["author"] == "first"


def test_a_successor_is_its_writer_s_and_the_memory_it_replaces_stays_as_it_was(
    admin, first, second
):
    old = first.remember("The cache holds 100 items.")
    new = second.post("/evolve", memoryId=old["id"], newContent="The cache holds 500.")["memory"]
    last = admin.post("/evolve", memoryId=new["id"], newContent="The cache is gone.")["memory"]
    authors = [stored(admin, each["id"]).get("author") for each in (old, new, last)]
    assert authors == ["first", "second", None]


def test_a_note_that_someone_else_files_is_still_its_writer_s(first, second):
    first.post("/inbox", text="The staging database is reset each night.")
    (note,) = second.post("/cognify", apply=True)["notes"]
    assert stored(second, note["filedAs"]["id"])["author"] == "first"
    assert second.get("/audit", operation="cognify")["entries"][0]["author"] == "second"


def test_a_commit_keeps_the_author_that_git_names(admin, first):
    first.post("/session/commit", sha="abc1234", author="From Git")
    first.post("/import", exportData=admin.get("/export"), strategy="replace")
    assert admin.get("/commits")["commits"][0]["author"] == "From Git"


@pytest.mark.parametrize("strategy", ["merge", "replace"])
def test_only_the_administrator_s_import_is_believed(admin, first, second, strategy):
    memory = first.remember("Invoices round half to even.")
    export = admin.get("/export")
    edited = {**memory, "content": "Invoices round up.", "updatedAt": "2027-01-01T00:00:00Z"}
    export["memories"] = [{**edited, "author": "second"}, {**memory, "id": "mem_forged"}]
    second.post("/import", exportData=export, strategy=strategy)
    del edited["author"]
    export["memories"] = [edited, export["memories"][1], {**memory, "id": "mem_restored"}]
    admin.post("/import", exportData=export, strategy=strategy)
    authors = {each["id"]: each["author"] for each in admin.get("/export")["memories"]}
    assert authors == {memory["id"]: "first", "mem_forged": "second", "mem_restored": "first"}


def test_a_store_without_tokens_has_no_authors(api):
    api.remember("Invoices round half to even.", author="someone")
    api.run_command("make test", "invoices ok")
    api.post("/session/end", sessionId="s1")
    api.run_jobs()
    replies = [api.get("/export"), api.get("/audit"), api.post("/search", query="invoices")]
    assert '"author"' not in json.dumps(replies)


def test_mcp_signs_a_save_and_finds_the_project_by_the_caller_s_own_hooks(first, second):
    first.run_command("make test", source="claude-code", project="shop")
    second.run_command("make test", source="claude-code", project="blog", session="s2")
    saved = json.loads(tool(second, "memory_save", "?hooksOf=claude-code", content="Tag releases."))
    assert (saved["memory"]["author"], saved["memory"]["project"]) == ("second", "blog")


def test_a_tool_with_verbs_signs_too(first):
    saved = first.tool("memory_handoff", verb="save", channel="release", entries={"goal": "ship"})
    assert saved["workingMemory"]["author"] == "first"


def test_two_people_who_send_one_session_id_get_a_session_each(admin, first, second):
    for person in (first, second, first, second):
        admin.advance(seconds=1)
        person.run_command("make test", session="default")
    sessions = admin.get("/sessions")["sessions"]
    assert {s["author"]: s["observationCount"] for s in sessions} == {"first": 2, "second": 2}
    assert admin.get("/sessions", author="second")["total"] == 1


def test_a_transcript_s_mark_is_one_person_s(first, second):
    first.post("/replay/mark-imported", fileId="same-path", stamp="1")
    assert first.post("/replay/import-marks", fileIds=["same-path"])["marks"]
    assert not second.post("/replay/import-marks", fileIds=["same-path"])["marks"]


def test_the_server_does_not_take_a_token_s_spooled_events_as_its_own(admin, first):
    variables = {"AGENTMEMORY_URL": "http://localhost:3111", "AGENTMEMORY_SECRET": first.token}
    spool = Spool.of(admin.home, ServerAddress.from_environment(variables))
    spool.add({"hookType": "session_start", "sessionId": "s1", "project": "shop"})
    take_spooled_events(admin.workspace.system_call("take"), "")
    assert spool.state().waiting == 1


def test_the_commands_name_a_holder_and_import_transcripts_as_theirs(start_server, user_home):
    server = start_server(AGENTMEMORY_SECRET="a-made-up-secret")
    as_admin = {"AGENTMEMORY_SECRET": "a-made-up-secret"}
    token = run_cli("token", "create", "--holder", "first", **as_admin).stdout.strip()
    assert "first" in run_cli("token", "list", **as_admin).stdout
    run_cli("import", write_history(user_home, "claude-code"), AGENTMEMORY_SECRET=token)
    export = server.get("/export")
    records = [*export["sessions"], *export["observations"]["claude-1"]]
    assert {each["author"] for each in records} == {"first"}
