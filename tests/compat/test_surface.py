"""Routes and tools that existing clients call. Nothing may ever leave these lists."""

import re

import pytest

ROUTES = {
    "get": """livez health config/flags sessions session/by-commit commits observations memories
        lessons slots slot relations profile actions frontier insights replay/sessions replay/load
        audit export graph/stats diagnostics/followup mcp/tools""",
    "post": """session/start session/end session/commit observe agent/observe timeline remember
        agent/remember forget search smart-search context enrich evolve lessons lessons/search
        lessons/strengthen slot slot/append slot/replace slot/reflect relations actions
        actions/update replay/import-jsonl summarize consolidate consolidate-pipeline crystals/auto
        claude-bridge/sync antigravity/sync import mcp/tools mcp/call""",
    "delete": "slot governance/memories",
    "patch": "actions/<id>",
}


def test_every_known_route_exists(api):
    adapter = api.app.url_map.bind("localhost")
    missing = [
        f"{method} {path}"
        for method, paths in ROUTES.items()
        for path in paths.split()
        if not adapter.test(f"/agentmemory/{path}", method.upper())
    ]
    assert missing == []


@pytest.mark.parametrize(("tool_list", "most"), [("core", 10), ("standard", 40)])
def test_tool_lists_stay_within_what_hosts_take(make_api, tool_list, most):
    api = make_api(AGENTMEMORY_TOOLS=tool_list)
    names = [tool["name"] for tool in api.get("/mcp/tools")["tools"]]
    assert "memory_save" in names
    assert len(set(names)) == len(names) <= most
    assert "memory_audit" not in names
    assert api.tool("memory_audit")["entries"] == []


def test_every_tool_has_a_plain_schema_and_points_only_to_tools_that_exist(make_api):
    tools = make_api(AGENTMEMORY_TOOLS="all").get("/mcp/tools")["tools"]
    pointed_to = {name for tool in tools for name in re.findall(r"memory_\w+", tool["description"])}
    assert pointed_to
    assert pointed_to <= {tool["name"] for tool in tools}
    for tool in tools:
        assert 0 < len(tool["description"].encode()) < 2000, tool["name"]
        assert tool["inputSchema"]["type"] == "object"
        assert "$ref" not in str(tool["inputSchema"]), tool["name"]


def test_tool_failures_are_text_with_status_200(api):
    for route in ("/mcp/call", "/mcp/tools"):
        for name, arguments in (("no_such_tool", {}), ("memory_save", {}), ("memory_save", [1])):
            result = api.post(route, name=name, arguments=arguments, expect=200)
            assert result["isError"]
            assert result["content"][0]["text"].startswith("Error: ")


def test_quick_repeats_of_a_search_are_counted(api):
    for pause in (0, 5, 60):
        api.advance(seconds=pause)
        api.post("/smart-search", query="anything")
    reply = api.get("/diagnostics/followup")
    assert (reply["agentInitiatedSearches"], reply["followupWithinWindow"]) == (3, 1)
