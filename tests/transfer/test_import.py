import json

import pytest

from tests.support.foreign import TIME, memory, node_export, observation, session
from tests.support.on_disk import holds
from tests.support.server import run_cli


@pytest.fixture
def other(make_api, tmp_path):
    return make_api(tmp_path / "other")


def contents(api, **fields):
    return sorted(each["content"] for each in api.get("/export", **fields)["memories"])


def send(api, body, expect=200, **query):
    response = api.http.post("/agentmemory/import", content=body, params=query)
    assert response.status_code == expect, response.text
    return response.json()


def set_slot(api, content):
    api.advance(minutes=1)
    api.post("/slot", label="todo", content=content, project="shop")


def slot_texts(api):
    exported = api.get("/export")
    (slot,) = exported["slots"]
    return [*(version["record"]["content"] for version in exported["history"]), slot["content"]]


def test_importing_a_file_twice_adds_nothing_twice(api, other):
    for content in ("one", "two", "three"):
        api.remember(content)
    exported = api.get("/export")

    first, second = (other.post("/import", exportData=exported) for _ in range(2))

    assert (first["memories"], second["memories"], second["skipped"]) == (3, 0, 3)
    assert contents(other) == ["one", "three", "two"]


def test_a_merge_ends_a_value_that_the_other_store_has_replaced(api, other):
    about = {"subject": "db", "predicate": "engine", "project": "shop"}
    api.post("/facts", **about, object="MySQL", validFrom="2024-01-01")
    other.post("/facts", **about, object="Postgres", validFrom="2025-01-01")

    other.post("/import", exportData=api.get("/export"))

    assert [each["object"] for each in other.get("/facts")["facts"]] == ["Postgres"]


def test_a_merge_keeps_the_newer_version_whichever_arrives_last(api, other):
    set_slot(api, "old")
    old = api.get("/export")
    set_slot(api, "new")

    for exported in (old, api.get("/export"), old):
        other.post("/import", exportData=exported)

    assert slot_texts(other) == ["old", "new"]


def test_an_edit_that_loses_a_merge_stays_in_history_and_skip_keeps_it(api, other):
    set_slot(other, "edited here")
    api.advance(hours=1)
    set_slot(api, "edited there, later")

    other.post("/import", exportData=api.get("/export"), strategy="skip")
    assert slot_texts(other) == ["edited here"]
    other.post("/import", exportData=api.get("/export"))
    assert slot_texts(other) == ["edited here", "edited there, later"]


def test_an_import_does_not_revive_forgotten_text_in_any_record(api, other):
    saved = api.remember("the code is wombat9")
    prompt = api.observe({"prompt": "please rename wombat9"}, hook="prompt_submit")
    api.run_command("make test", "ok")
    api.advance(minutes=1)
    api.post("/session/end", sessionId="s1")
    api.run_jobs()
    before = api.get("/export")
    api.advance(minutes=1)
    api.post("/forget", ids=[saved["id"], prompt["observationId"]])
    other.post("/import", exportData=api.get("/export"))

    for store in (api, other):
        assert store.post("/import", exportData=before)["forgotten"] >= 2
        assert "wombat9" not in json.dumps(store.get("/export"))


def test_a_forgotten_session_takes_no_observations_from_a_fuller_copy(api):
    api.post("/import", exportData=node_export())
    api.post("/forget", sessionId="s1")
    fuller = node_export(observations={"s1": [observation("obs_2", "never seen here")]})

    api.post("/import", exportData=fuller)

    assert api.get("/export")["observations"] == {}


def test_what_was_forgotten_elsewhere_is_named_but_not_deleted(api, other):
    saved = api.remember("in both")
    other.post("/import", exportData=api.get("/export"))
    api.post("/forget", memoryId=saved["id"])

    reply = other.post("/import", exportData=api.get("/export"))

    assert (reply["forgottenElsewhere"], contents(other)) == ([saved["id"]], ["in both"])


def test_replace_makes_the_store_equal_to_the_file_unless_part_is_unreadable(api):
    api.remember("only here")
    damaged = node_export(lessons=[{"id": "lsn_1"}])

    refusal = api.post("/import", exportData=damaged, strategy="replace", expect=400)
    assert "lessons[0]: content is required" in refusal["error"]
    api.post("/import", exportData=api.get("/export", project="x"), strategy="replace", expect=400)
    assert contents(api) == ["only here"]

    assert api.post("/import", exportData=node_export(), strategy="replace")["removed"] == 1
    assert contents(api) == ["Đà Nẵng 部署 uses jose"]


def test_pages_add_up_to_the_whole(api, other):
    for name in ("a", "b", "c"):
        api.run_command(f"echo {name}", session=name)
    pages = [api.get("/export", maxSessions=2, offset=offset) for offset in (0, 2)]

    for page in pages:
        other.post("/import", exportData=page)

    assert [list(page["observations"]) for page in pages] == [["a", "b"], ["c"]]
    assert pages[0]["pagination"] == {"offset": 0, "limit": 2, "total": 3, "hasMore": True}
    assert other.get("/export") == api.get("/export")


def test_a_node_export_is_searchable_in_its_project_and_leftovers_are_counted(api):
    exported = node_export(
        actions=[{"id": "act_1", "title": "Ship", "status": "done", "createdAt": TIME}],
        profiles=[{"project": "shop"}],
        widgets=[{"id": "w1"}, {"id": "w2"}],
    )
    exported["memories"] += [memory("mem_2", "bad date", createdAt="03/11/2025"), "text"]

    reply = api.post("/import", exportData=exported)

    kinds = ("sessions", "observations", "memories", "summaries", "actions")
    assert reply["imported"] == dict.fromkeys(kinds, 1)
    assert (reply["unsupported"], reply["failed"]) == ({"widgets": 2}, 2)
    assert reply["problems"][0].startswith("memories[1]: createdAt")
    assert [hit["id"] for hit in api.search("quokka", project="shop")] == ["obs_1"]
    assert api.search("quokka", project="blog") == []


def test_observations_of_an_unreadable_session_do_not_become_global(api):
    reply = api.post("/import", exportData=node_export(sessions=[session(startedAt="n/a")]))

    assert (reply["failed"], reply["observations"]) == (1, 1)
    assert api.search("quokka", project="blog") == []
    assert len(api.search("quokka")) == 1


def test_merged_observations_are_counted_in_their_session(api):
    api.run_command("make")

    api.post("/import", exportData=node_export())

    assert api.get("/export")["sessions"][0]["observationCount"] == 2


def test_imported_secrets_are_masked(api):
    secret = "fake0123456789abcdef"
    leaky = node_export(memories=[memory("mem_1", f"export API_TOKEN={secret}")])

    api.post("/import", exportData=leaky)

    assert contents(api)[0].startswith("export API_TOKEN=")
    assert not any(holds(path, secret) for path in api.home.glob("*.db*"))


def test_an_isolated_agent_cannot_overwrite_or_replace_anothers_records(make_api):
    api = make_api(AGENTMEMORY_AGENT_SCOPE="isolated", AGENT_ID="a")
    theirs = api.remember("marker-b", agentId="b")
    forged = memory(theirs["id"], "overwritten", updatedAt="2030-01-01T00:00:00Z")
    exported = node_export(memories=[forged, memory("mem_1", "mine")])

    api.post("/import", exportData=exported, strategy="replace")

    assert (contents(api), contents(api, agentId="b")) == (["mine"], ["marker-b"])


CLEAN = json.dumps(node_export(), ensure_ascii=False, indent=2)
AS_SAVED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "PowerShell": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-be"),
    "blank lines": ("\n\n" + CLEAN.replace("\n", "\n\n") + "\n\n").encode(),
    "sorted keys": json.dumps(node_export(), sort_keys=True).encode(),
    "strategy last": f'{{"exportData": {CLEAN}, "strategy": "merge"}}'.encode(),
    "offset": CLEAN.replace(TIME, "2025-11-03T11:00:00.000000+01:00").encode(),
    "space and no zone": CLEAN.replace(TIME, "2025-11-03 10:00:00").encode(),
    "milliseconds": CLEAN.replace(f'"{TIME}"', "1762164000000").encode(),
    "nulls": json.dumps(node_export(lessons=None, sessions=[session(endedAt=None)])).encode(),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_people_save_it_gives_the_same_store(api, other, form):
    send(api, CLEAN.encode())
    send(other, AS_SAVED[form])

    assert contents(other) == ["Đà Nẵng 部署 uses jose"]
    assert other.get("/export") == api.get("/export")


def test_half_a_character_left_by_node_is_mended(api):
    send(api, json.dumps(node_export(memories=[memory("mem_1", "cut \ud83d… \ude00")])).encode())

    assert contents(api) == ["cut \ufffd… \ufffd"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (CLEAN.encode()[:-40], "cut short"),
        (CLEAN.encode() * 2, "not valid JSON"),
        (b"", "cut short"),
        (CLEAN.encode("cp1252", "replace"), "Save it as UTF-8"),
        (b"[]", "one JSON object"),
        (b'{"name": "package"}', "found no sessions"),
        (b'{"memories": {}}', "memories: must be an array"),
        (b'{"memories": [], "history": [1]}', "history[0]"),
        (b'{"memories": [' + b"[" * 5000 + b"]" * 5001 + b"}", "nested"),
        (b'{"success": false, "oversized": true}', "error reply"),
        (json.dumps(node_export(formatVersion=2)).encode(), "newer release"),
        (json.dumps(node_export(formatVersion="1")).encode(), "must be a number"),
        (json.dumps(node_export(strategy="wipe")).encode(), "strategy"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_changes_nothing_and_the_reply_names_the_cause(api, body, cause):
    assert cause in send(api, body, expect=400)["error"]
    assert api.workspace.store.audit.write_count() == 0


def test_the_commands_move_a_store_past_the_body_limit_through_a_server(
    api, start_server, tmp_path
):
    for number in range(3):
        api.remember(f"note {number} " + "=" * 400_000)
    api.close()
    file, copy = tmp_path / "memory.json", tmp_path / "copy.json"
    server = start_server(tmp_path / "other", AGENTMEMORY_MAX_BODY_MB=1)

    run_cli("export", file)
    assert "memories: 3" in run_cli("import", file, AGENTMEMORY_URL=server.url).stdout
    run_cli("export", copy, AGENTMEMORY_URL=server.url)

    assert file.stat().st_size > 2**20
    assert json.loads(copy.read_bytes())["memories"] == json.loads(file.read_bytes())["memories"]


def test_the_bridges_stranded_file_is_imported_into_a_project(tmp_path, make_api):
    file = tmp_path / "standalone.json"
    file.write_text(json.dumps({"mem:memories": {"mem_1": memory("mem_1", "saved offline")}}))

    run_cli("import", file, "--project", "shop")

    (stored,) = make_api().get("/export")["memories"]
    assert (stored["content"], stored["project"]) == ("saved offline", "shop")


@pytest.mark.parametrize(
    ("part", "named"),
    [
        ({"maxSessions": 2}, "sessions 1 to 2 of 3"),
        ({"maxSessions": 2, "offset": 2}, "sessions 3 to 3 of 3"),
        ({"agentId": "s0"}, "the agent 's0'"),
    ],
)
def test_part_of_an_export_cannot_replace_the_store(api, part, named):
    for name in ("s0", "s1", "s2"):
        api.run_command("make", session=name, agentId=name)
    exported = api.get("/export", **part)
    refusal = api.post("/import", exportData=exported, strategy="replace", expect=400)
    assert named in refusal["error"]
    assert len(api.get("/sessions")["sessions"]) == 3
    merged = api.post("/import", exportData=exported)
    assert merged.get("onlyPage") == (named if "maxSessions" in part else None)
    only_page = api.get("/export", maxSessions=3)
    assert "onlyPage" not in api.post("/import", exportData=only_page, strategy="replace")
