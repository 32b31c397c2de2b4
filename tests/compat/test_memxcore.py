import json

import pytest

from tests.support.mcp import message, tool

ARGUMENTS = {
    "remember": "text category permanent",
    "search": "query max_results after before",
    "compact": "force",
    "flush": "",
    "reindex": "category",
    "purge_journal": "keep_days",
    "set_config": "key value",
    "kg_add": "subject predicate object valid_from",
    "kg_query": "entity as_of",
    "kg_timeline": "entity",
}


def listed(api, name):
    reply = api.http.post(f"/mcp?tools={name}", json=message("tools/list"))
    return {each["name"]: each["inputSchema"] for each in reply.json()["result"]["tools"]}


def test_the_ten_tools_are_a_list_of_their_own(api):
    tools = listed(api, "memxcore")
    given = {name: set(each["properties"]) - {"project", "agentId"} for name, each in tools.items()}
    assert given == {name: {*each.split(), "tenant_id"} for name, each in ARGUMENTS.items()}
    assert not set(tools) & set(listed(api, "all"))


def test_remember_and_search_with_categories_dates_and_tenants(api):
    saved = api.tool(
        "remember", text="Likes tabs", category="user_model", permanent=True, project="a"
    )
    assert (saved["memory"]["tier"], saved["memory"].get("project")) == ("core", None)
    api.tool("remember", text="Likes tabs too", tenant_id="alice")
    [hit] = api.tool("search", query="tabs", before="2026-03-02")["results"]
    assert (hit["content"], hit["category"]) == ("Likes tabs", "user_model")
    assert api.tool("search", query="tabs", before="2026-03-01")["results"] == []
    assert api.tool("flush", tenant_id="alice")["stored"] == 1
    assert api.tool("reindex", category="domain")["indexed"] >= 1
    assert api.tool("compact", force=True)["success"]


def test_triples_are_found_from_either_end_and_do_not_close_each_other(api):
    api.tool("kg_add", subject="Alice", predicate="leads", object="web", valid_from="2026-01-01")
    api.tool("kg_add", subject="Alice", predicate="leads", object="api", valid_from="2026-02-01")
    assert api.tool("kg_query", entity="alice")["total"] == 2
    assert api.tool("kg_query", entity="Alice", as_of="2026-01-15")["total"] == 1
    assert api.tool("kg_query", entity="api")["triples"][0]["subject"] == "Alice"
    timeline = api.tool("kg_timeline", entity="Alice")["triples"]
    assert [each["object"] for each in timeline] == ["web", "api"]


def test_a_purge_takes_only_old_journal_entries(api):
    journal = {"tier": "archival", "source": "MemXCore journal/2026-03-02.md"}
    api.remember("old entry", **journal)
    api.remember("old note", tier="archival")
    api.advance(days=31)
    api.remember("new entry", **journal)
    assert api.tool("purge_journal")["purged"] == 1
    assert [each["content"] for each in api.get("/memories")["memories"]] == [
        "new entry",
        "old note",
    ]


def test_set_config_defines_categories(api):
    value = json.dumps([{"id": "ops", "description": "pager alerts"}])
    api.tool("set_config", key="memory.categories", value=value)
    assert api.tool("remember", text="The pager alerts twice")["memory"]["concepts"] == ["ops"]
    assert api.tool("set_config", key="rag.top_k", value=20)["applied"] is False
    assert "valid JSON" in tool(api, "set_config", key="memory.categories", value="ops")


@pytest.mark.parametrize("key", ["llm.base_url", "llm.api_key_env", "AGENTMEMORY_SECRET"])
def test_set_config_reaches_no_setting(api, key):
    assert "can set only" in tool(api, "set_config", key=key, value="made-up")
    assert not (api.home / ".env").exists()


def test_a_search_may_end_on_the_last_day_that_is_accepted(api):
    api.remember("Staging listens on 8080")
    assert len(api.tool("search", query="staging", before="9000-12-31")["results"]) == 1
