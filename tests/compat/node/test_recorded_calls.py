"""Requests that Node 0.9.29 really answered get replies of the same shape."""

import json
import re

import pytest

from agentmemory.server.mcp.lists import list_tools
from tests.support.needs import need
from tests.support.node import PACKAGES

# Optional in Node, and left out here: see docs/node.md.
UNSAID = {
    *(f"{place}.origin" for place in ("/remember.memory", "/evolve.memory")),
    *(f"/team/{place}.content.origin" for place in ("share.sharedItem", "feed.items[]")),
    *(
        f"/search.results[].observation.{name}"
        for name in ("confidence", "subtitle", "origin.detail")
    ),
    "/relations.relation.confidence",
}
ID = re.compile(r"\b[a-z]+_(?:[0-9a-z]{8}_[0-9a-f]{12}|[0-9a-f]{16})\b")


@pytest.fixture
def sample(outside_data):
    folder = outside_data / "samples/peers/node-0.9.29"
    return lambda name: json.loads((folder / name).read_text(encoding="utf-8"))


def differences(theirs, ours, place, ids):
    """Yield what our reply lacks, and note which of our ids stands for each of theirs."""
    if isinstance(theirs, dict) and isinstance(ours, dict):
        for name, value in theirs.items():
            if name in ours:
                yield from differences(value, ours[name], f"{place}.{name}", ids)
            elif f"{place}.{name}" not in UNSAID:
                yield f"{place}.{name} is missing"
    elif isinstance(theirs, list) and isinstance(ours, list):
        for item in theirs:
            # Order and ranking may differ, so any of our items may be the match.
            tried = [list(differences(item, each, f"{place}[]", {})) for each in ours]
            yield from min(tried, key=len, default=[f"{place} is empty"])
    elif type(theirs) is not type(ours) and {type(theirs), type(ours)} != {int, float}:
        yield f"{place} is {ours!r:.40}, not like {theirs!r:.40}"
    elif isinstance(theirs, str) and ID.fullmatch(theirs):
        ids.setdefault(theirs, ours)


def test_each_recorded_request_gets_the_same_status_and_shape(make_api, sample):
    api, ids, found = make_api(TEAM_ID="t", USER_ID="u"), {}, []
    for call in sample("calls.json"):
        text = json.dumps(call.get("body", call.get("query", {})))
        fields = json.loads(ID.sub(lambda match: ids[match[0]], text))
        reply = api.send(call["method"], call["path"], fields, expect=call["status"])
        found += differences(call["reply"], reply, call["path"], ids)
        api.advance(seconds=1)
    assert not found, "\n".join(sorted(set(found)))


def test_every_route_and_tool_of_the_published_server_exists(api):
    need(PACKAGES.is_dir(), "the Node clients are not installed; run scripts/install")
    source = (PACKAGES / "agentmemory/dist/index.mjs").read_text(encoding="utf-8")
    routes = re.findall(r'api_path: "([^"]+)",\s*http_method: "(\w+)"', source)
    tools = set(re.findall(r'name: "(memory_\w+)"', source))
    assert (len(routes), len(tools)) == (136, 54)
    adapter = api.app.url_map.bind("localhost")
    assert [route for route in routes if not adapter.test(*route)] == []
    assert tools - {tool["name"] for tool in list_tools("all")} == set()


def test_what_node_exported_can_be_used_through_the_same_routes(api, sample):
    export = sample("export.json")
    assert api.post("/import", exportData=export)["unsupported"] == {}
    assert api.get("/signals", agentId="cursor")["signals"] == export["signals"]
    assert api.get("/routines")["routines"] == export["routines"]
    assert api.post("/routines/run", routineId=export["routines"][0]["id"])["actionsCreated"] == 2
    assert len(api.post("/facets/query", matchAll="team:web")["results"]) == 1
    (sketch,) = api.get("/sketches", status="active")["sketches"]
    assert (
        api.post("/sketches/promote", sketchId=sketch["id"])["promotedIds"] == sketch["actionIds"]
    )
    for name in ("checkpoints", "sentinels"):
        ours = {each["id"]: each for each in api.get(f"/{name}")[name]}
        for theirs in export[name]:
            assert theirs.items() <= ours[theirs["id"]].items()
    (node,) = export["graphNodes"]
    assert api.post("/graph/query", startNodeId=node["id"])["nodes"][0]["name"] == node["name"]
