import pytest

from agentmemory.capture.projects.records import new_project
from agentmemory.capture.records import Observation, Session
from agentmemory.common.clock import to_iso

FAILURE = {"tool_name": "Bash", "tool_input": {"command": "make"}, "error": "make: no rule"}


def observations(api, session="s1", **fields):
    return api.get("/observations", sessionId=session, **fields)["observations"]


def titles(api, **fields):
    return [each["title"] for each in observations(api, **fields)]


def session(api):
    return api.get("/sessions")["sessions"][0]


def test_an_event_becomes_a_described_observation_in_a_new_session(api):
    api.observe({"prompt": "Fix  the\nlogin"}, hook="prompt_submit", source="codex")
    edit = {"file_path": "/code/shop/src/auth.ts", "old_string": "a", "new_string": "useJose()"}
    reply = api.observe({"tool_name": "Edit", "tool_input": edit, "tool_output": "ok"}, expect=201)
    stored = observations(api)[1]
    assert stored["id"] == reply["observationId"]
    assert (stored["title"], stored["type"]) == ("Edited src/auth.ts", "file_edit")
    assert (stored["files"], stored["toolInput"]) == (["src/auth.ts"], edit)
    assert "toolInput" not in api.tool("memory_observations", session_id="s1")["observations"][1]
    assert (
        session(api).items()
        >= {
            "id": "s1",
            "project": "shop",
            "cwd": "/code/shop",
            "status": "active",
            "source": "codex",
            "observationCount": 2,
            "firstPrompt": "Fix the login",
        }.items()
    )


def test_only_the_same_event_delivered_twice_is_dropped(api):
    moment = to_iso(api.now())
    assert "observationId" in api.observe(FAILURE, hook="post_tool_failure", timestamp=moment)
    assert api.observe(FAILURE, hook="post_tool_failure", timestamp=moment)["deduplicated"]
    assert "observationId" in api.run_command("make", "built", timestamp=moment)
    assert "observationId" in api.run_command("make", "built", eventId="call-1")
    assert api.run_command("make", "built", eventId="call-1")["deduplicated"]
    assert "observationId" in api.run_command("make", "built", eventId="call-1", session="s2")
    assert titles(api) == ["make failed: make: no rule", "Ran make", "Ran make"]


def test_a_file_keeps_its_name_when_the_shell_changes_folder(api):
    edit = {"tool_name": "Edit", "tool_input": {"file_path": "/code/shop/web/app.js"}}
    for folder in ("/code/shop", "/code/shop/web", "/code/shop/docs"):
        api.observe(edit, cwd=folder)
    assert titles(api) == ["Edited web/app.js"] * 3


def test_events_with_one_timestamp_keep_their_order(api):
    turns = [f"turn {number}" for number in range(12)]
    for turn in turns:
        api.observe({"prompt": turn}, hook="prompt_submit", timestamp="2025-05-01T10:00:00Z")
    assert titles(api) == turns


def test_memorys_own_echo_is_not_captured(api):
    context = '<agentmemory-context project="shop">old news</agentmemory-context>'
    ignored = [
        api.observe({"tool_name": "mcp__agentmemory__memory_recall", "tool_output": "old news"}),
        api.run_command("agentmemory search news | head", "old news"),
        api.observe({"prompt": context}, hook="prompt_submit"),
        api.observe({"prompt": "<task-notification>done"}, hook="prompt_submit"),
    ]
    assert all(reply["ignored"] for reply in ignored)
    api.observe({"prompt": f"{context}\nCarry on"}, hook="prompt_submit")
    api.run_command("cat note", {"stdout": f"{context}mine"})
    assert titles(api) == ["Carry on", "Ran cat note"]
    assert "old news" not in str(observations(api))


def test_long_output_keeps_its_head_and_tail_and_both_are_found(api):
    api.run_command("./job", {"stdout": "zebra42 " + "filler " * 20_000 + "okapi7"})
    assert 15_000 < len(observations(api)[0]["toolOutput"]["stdout"]) <= 16_384
    assert len(api.search("zebra42")) == len(api.search("okapi7")) == 1


def test_all_of_a_long_prompt_is_found(api):
    api.observe({"prompt": "word " * 5000 + "quokka " + "word " * 5000}, hook="prompt_submit")
    assert len(api.search("quokka")) == 1


def test_bookkeeping_is_kept_but_not_indexed(api):
    api.observe({"status": "heron"}, hook="session_status")
    api.observe({"note": "heron spotted"}, hook="field_note")
    assert len(observations(api)) == 2
    assert [hit["title"] for hit in api.search("heron")] == ["Field note: heron spotted"]


def test_past_the_cap_minor_observations_are_archived_not_refused(make_api):
    api = make_api(MAX_OBS_PER_SESSION=5)
    api.observe({"prompt": "Fix the build"}, hook="prompt_submit")
    for name in ("aardvark", "b", "c", "d"):
        api.run_command(f"ls {name}")
    api.run_command("ls final-fix")
    assert titles(api) == ["Fix the build", *(f"Ran ls {n}" for n in ("b", "c", "d", "final-fix"))]
    assert len(titles(api, includeArchived=True)) == 6
    for word in ("aardvark", "final-fix"):
        assert api.search(word)[0]["title"] == f"Ran ls {word}"
    assert (session(api)["observationCount"], session(api)["archivedCount"]) == (6, 1)


def test_a_session_far_past_the_cap_is_archived_a_little_at_each_event(make_api):
    api = make_api(MAX_OBS_PER_SESSION=5)
    with api.workspace.system_call("test").write() as transaction:
        transaction.put(
            Session(id="s1", project="shop", started_at=api.now(), observation_count=70)
        )
        for number in range(70):
            transaction.put(Observation(id=f"o{number}", session_id="s1", timestamp=api.now()))
    for archived in (50, 67):
        api.run_command("ls")
        assert session(api)["archivedCount"] == archived


def test_a_client_that_sends_no_project_folder_or_time(api):
    chat = {"tool_name": "conversation", "tool_input": "Which port?", "tool_output": "Use 9090"}
    for _ in range(2):
        api.post("/observe", hookType="post_tool_use", sessionId="s1", data=chat)
    assert titles(api) == ["Which port?"] * 2
    assert session(api)["project"] == "unknown"


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"hookType": "x"}, "sessionId"),
        ({"sessionId": "s1"}, "hookType"),
        ({"hookType": "x", "sessionId": "s1", "timestamp": "soon"}, "timestamp"),
    ],
)
def test_a_bad_event_is_refused_by_name_and_stores_nothing(api, fields, named):
    assert named in api.post("/observe", expect=400, **fields)["error"]
    assert api.get("/sessions")["sessions"] == []


def test_an_agent_logs_its_own_note(api):
    api.tool("agent_observe", sessionId="s1", project="shop", content="Chose jose", type="decision")
    (note,) = observations(api)
    assert (note["title"], note["type"], note["importance"]) == ("Chose jose", "decision", 8)
    assert api.post("/summarize", sessionId="s1")["summary"]["keyDecisions"] == ["Chose jose"]


def test_an_observation_belongs_to_its_sessions_agent(make_api):
    api = make_api(AGENT_ID="b", AGENTMEMORY_AGENT_SCOPE="isolated")
    api.post("/session/start", sessionId="s1", project="shop", agentId="a")
    api.observe({"prompt": "marker-a"}, hook="prompt_submit")
    assert titles(api, agentId="a") == ["marker-a"]
    assert titles(api) == api.get("/sessions")["sessions"] == []
    assert "marker-a" not in api.post("/context", project="shop")["context"]
    assert "marker-a" not in str(api.post("/session/start", sessionId="s1", expect=409))


def test_an_event_is_analysed_once_and_outside_the_write_lock(api, monkeypatch):
    store, locked = api.workspace.store, []
    analyze = store.analyze
    api.run_command("make", cwd="/code/shop")
    monkeypatch.setattr(
        store, "analyze", lambda text: locked.append(store.in_transaction) or analyze(text)
    )
    api.run_command("make test", cwd="/code/shop/src")
    assert locked == [False]


def test_settings_that_change_while_an_event_is_prepared_still_apply(api, monkeypatch):
    store = api.workspace.store
    analyze = store.analyze

    def exclude_meanwhile(text):
        monkeypatch.setattr(store, "analyze", analyze)
        call = api.workspace.system_call("test")
        with call.write() as transaction:
            transaction.put(new_project(call, "shop").changed(excluded_paths=["salaries.csv"]))
        return analyze(text)

    monkeypatch.setattr(store, "analyze", exclude_meanwhile)
    api.run_command("cat salaries.csv", "ada,90000")
    (stored,) = api.get("/observations")["observations"]
    assert "90000" not in str(stored)
    assert not api.search("90000")
