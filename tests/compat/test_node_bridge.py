import json
from contextlib import closing

import pytest

from tests.support.node import Bridge

SECRET = "made-up-secret"


@pytest.fixture
def server(start_server):
    return start_server(AGENTMEMORY_SECRET=SECRET)


@pytest.fixture
def bridge(server, tmp_path):
    with closing(Bridge(server.url, tmp_path, AGENTMEMORY_SECRET=SECRET)) as bridge:
        yield bridge


def test_the_seven_direct_tools_reach_the_server(server, bridge):
    saved = bridge.call("memory_save", content="We chose jose for JWT", concepts="auth,jwt")[
        "memory"
    ]
    assert server.get("/memories")["memories"][0]["concepts"] == ["auth", "jwt"]
    server.run_command("npm test", "12 passed")

    assert (
        bridge.call("memory_recall", query="jose")["results"][0]["observation"]["id"] == saved["id"]
    )
    assert bridge.call("memory_smart_search", query="jose")["results"][0]["obsId"] == saved["id"]
    assert [session["id"] for session in bridge.call("memory_sessions")["sessions"]] == ["s1"]
    assert bridge.call("memory_export")["memories"][0]["id"] == saved["id"]
    assert "remember" in [entry["operation"] for entry in bridge.call("memory_audit")["entries"]]
    assert bridge.call("memory_governance_delete", memoryIds=f"{saved['id']},mem_x")["deleted"] == 1
    assert server.get("/memories")["total"] == 0


def test_nothing_a_model_can_send_diverts_to_the_local_file(server, bridge):
    odd_saves = [
        {"content": "an invented type", "type": "Decision"},
        {"content": "a type that is no string", "type": 7},
        {"content": "odd lists", "concepts": [1, None, "", "x"], "files": 5},
        {"content": "a blank project", "project": "  ", "agentId": ""},
        {"content": "a long project", "project": "p" * 5000, "agentId": "a" * 5000},
        {"content": "half an emoji \ud83d and a \x00 byte"},
        {"content": "many concepts", "concepts": ",".join(map(str, range(3000)))},
        {"content": "long " * 300_000},
        {"content": "<private>all of it</private>"},
        {"content": "\x1c\x85"},
    ]
    for arguments in odd_saves:
        assert bridge.call("memory_save", **arguments)["success"]
    assert server.get("/memories")["total"] == len(odd_saves)

    odd_searches = [
        {"query": '"'},
        {"query": "\x1c"},
        {"query": "word " * 20_000},
        {"query": "odd", "limit": 0.5},
        {"query": "odd", "limit": -3, "token_budget": 0.5},
        {"query": "odd", "format": "Verbose", "token_budget": 1e30},
    ]
    for arguments in odd_searches:
        for tool in ("memory_recall", "memory_smart_search"):
            assert "results" in bridge.call(tool, **arguments)
    for limit in (0.5, 0, 1e9):
        assert "sessions" in bridge.call("memory_sessions", limit=limit)
        assert "entries" in bridge.call("memory_audit", limit=limit)


def test_a_failure_reaches_the_model_as_readable_text(bridge):
    assert bridge.text("memory_slot_get") == "Error: label is required: add it to the request."


def test_every_tool_of_the_spec_works(server, bridge, user_home):
    listed = {tool["name"] for tool in bridge.request("tools/list")["tools"]}
    called = set()

    def shows(expected, name, /, **arguments):
        called.add(name)
        reply = bridge.call(name, **arguments)
        assert expected in json.dumps(reply), f"{name}: {reply}"
        return reply

    brain = user_home / ".gemini/antigravity/brain/c0ffee/.system_generated/logs"
    brain.mkdir(parents=True)
    steps = [("USER_INPUT", "Rename the ledger"), ("PLANNER_RESPONSE", "Renamed it.")]
    lines = [
        {"type": kind, "content": text, "created_at": "2026-03-01T10:00:00Z"}
        for kind, text in steps
    ]
    (brain / "transcript.jsonl").write_text("\n".join(map(json.dumps, lines)))

    memory = shows("jose", "memory_save", content="We chose jose", project="shop")["memory"]
    shows("VPN", "agent_remember", content="Deploys need the VPN", project="shop")
    shows("obs_", "agent_observe", sessionId="s1", project="shop", text="TODO: rotate the ledger")
    shows(memory["id"], "memory_recall", query="jose")
    shows(memory["id"], "memory_smart_search", query="jose")
    shows("s1", "memory_sessions")
    shows("s1", "memory_sessions_list")
    shows("ledger", "memory_timeline", anchor="ledger")
    shows("ledger", "memory_observations", sessionId="s1")
    shows("sessionCount", "memory_profile", project="shop")
    shows("created", "memory_lesson_save", content="Migrate before seeding")
    shows("seeding", "memory_lessons")
    shows("seeding", "memory_lesson_recall", query="migrate")
    shows("seeding", "memory_lesson_search", query="migrate")
    shows("one", "memory_slot_create", label="notes", content="one")
    shows("one\\ntwo", "memory_slot_append", label="notes", text="two")
    shows("three", "memory_slot_replace", label="notes", content="three")
    shows("three", "memory_slot_get", label="notes")
    shows("three", "memory_slot_list")
    shows('"success": true', "memory_slot_delete", label="notes")
    action = shows("Ship", "memory_action_create", title="Ship it")["action"]
    shows(action["id"], "memory_frontier")
    shows('"done"', "memory_action_update", actionId=action["id"], status="completed")
    shows("ledger", "memory_crystallize", sessionId="s1")
    shows("observationsReviewed", "memory_reflect", sessionId="s1")
    shows('"success": true', "memory_consolidate")
    shows("c0ffee", "memory_antigravity_sync", mode="all")
    shows("crystallizations", "memory_antigravity_sync_all", mode="all")
    shows('"fail": 0', "memory_diagnose")
    shows("jose", "memory_export")
    shows('"deleted": 1', "memory_forget", memoryId=memory["id"])

    assert len(called) == 31
    assert called <= listed
