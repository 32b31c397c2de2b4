"""What each list of tools costs, and the way from the shortest one to every other tool."""

import json

import pytest

from tests.support.api import bearer
from tests.support.mcp import message, tool


def listed(api, name):
    reply = api.http.post(f"/mcp?tools={name}", json=message("tools/list"))
    return {each["name"]: each for each in reply.json()["result"]["tools"]}


def found(api, **arguments):
    return json.loads(tool(api, "memory_tools", **arguments))["tools"]


def test_the_lean_list_leaves_room_for_what_agents_add_to_it(api):
    tools = listed(api, "lean")
    assert {"memory_recall", "memory_save", "memory_tools"} <= set(tools)
    assert len(json.dumps(list(tools.values()))) < 7000
    assert "memory_tools" not in listed(api, "all")
    assert api.http.post("/mcp?tools=tiny", json=message("tools/list")).status_code == 400


def test_a_lean_tool_shows_what_it_requires_and_takes_what_it_does_not_show(api):
    for each in listed(api, "lean").values():
        schema = each["inputSchema"]
        assert set(schema.get("required", ())) <= set(schema["properties"])
    assert json.loads(tool(api, "memory_save", content="a", title="B"))["memory"]["title"] == "B"


def test_every_tool_can_be_found_by_its_name_with_its_whole_schema(api):
    index = found(api)
    for name, listing in listed(api, "all").items():
        [one] = found(api, query=name)
        assert one["name"] in index
        assert one["inputSchema"] == listing["inputSchema"]
    assert found(api, query="zzzz") == index


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("which session made this commit", "memory_commit_lookup"),
        ("save a lesson", "memory_lesson_save"),
        ("hand work to another agent", "memory_handoff"),
    ],
)
def test_a_tool_is_found_by_what_it_does(api, query, name):
    assert name in [each["name"] for each in found(api, query=query)]


@pytest.mark.parametrize(
    "call",
    [
        {"arguments": {"content": "Pin versions"}},
        {"arguments": '{"content": "Pin versions"}'},
        {"content": "Pin versions", "arguments": ""},
    ],
)
def test_a_tool_called_through_another_gets_the_default_project(api, call):
    saved = tool(api, "memory_tools", "?project=a", name="memory_lesson_save", **call)
    assert json.loads(saved)["lesson"]["project"] == "a"


def test_mistakes_come_back_as_text_to_act_on(api):
    for call, cause in (
        ({"name": "memory_nope"}, "no tool named"),
        ({"name": "memory_tools"}, "no tool named"),
        ({"name": "memory_save", "arguments": "{oops"}, "not valid JSON"),
        ({"name": "memory_save", "arguments": "[" * 100_000}, "not valid JSON"),
        ({"name": "memory_save", "arguments": "[]"}, "JSON object"),
        ({"name": "memory_save"}, "content is required"),
    ):
        assert cause in tool(api, "memory_tools", **call)


def test_reading_rights_never_write_through_another_tool(make_api):
    api = make_api(AGENTMEMORY_SECRET="made-up")
    assert listed(api, "lean")["memory_tools"]["annotations"]["readOnlyHint"] is False
    token = api.post("/tokens", tenant="default", readOnly=True)["token"]
    api.http.headers.update(bearer(token))
    assert "read-only" in tool(api, "memory_tools", name="memory_save", arguments={"content": "a"})
    assert json.loads(tool(api, "memory_tools", name="memory_sessions"))["total"] == 0


def test_no_schema_has_a_keyword_that_gemini_refuses(api):
    for name in ("lean", "all"):
        text = json.dumps(listed(api, name))
        for keyword in ('"exclusiveM', '"propertyNames"', '"additionalProp', '"format": "date"'):
            assert keyword not in text
    assert "ttlDays" in tool(api, "memory_save", content="a", ttlDays=0)
