from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.everything import (
    guesses_for,
    routes_showing,
    write_as_node_does,
    write_everywhere,
)

USUAL_READS = {"search", "smart_search", "context", "memory_list", "lesson_list", "slot_list"}
NODE_LISTS = {
    "checkpoint_list",
    "sentinel_list",
    "routine_list",
    "sketch_list",
    "facet_stats",
    "graph_overview",
}


def test_an_isolated_agent_sees_another_agents_records_on_no_route(make_api):
    writer = make_api(AGENT_ID="a", AGENTMEMORY_AGENT_SCOPE="isolated")
    ids = write_everywhere(writer, "markera", "s-a", project="shop")
    ids |= write_as_node_does(writer, "markera", ids, project="shop")
    guesses = guesses_for(ids, "s-a", project="shop") + guesses_for(ids, "s-a")
    showing = routes_showing(writer, "markera", guesses)
    assert showing >= USUAL_READS | NODE_LISTS | {"routine_status", "facet_list", "verify"}

    other = make_api(AGENT_ID="b", AGENTMEMORY_AGENT_SCOPE="isolated")
    assert routes_showing(other, "markera", guesses) == set()
    named = [{**guess, "agentId": "b"} for guess in guesses]
    assert routes_showing(writer, "markera", named) == set()
    assert other.search("markera", agentId="*")

    assert other.post("/forget", ids=list(ids.values()))["deleted"] == 0
    other.post("/evolve", memoryId=ids["memory"], newContent="mine now", expect=404)
    other.post("/slot", label="notes", content="b's own", project="shop", expect=201)
    assert "markera" in writer.get("/slot", label="notes", project="shop")["slot"]["content"]


def test_a_project_filter_holds_on_every_route_and_tool(api):
    for marker, project in (("alphaword", "a"), ("betaword", "b")):
        ids = write_everywhere(api, marker, f"s-{project}", project=project)
        write_as_node_does(api, marker, ids, project=project)
    guesses = guesses_for({}, "none", project="a")
    assert (
        routes_showing(api, "alphaword", guesses, only_with="project") >= USUAL_READS | NODE_LISTS
    )
    assert routes_showing(api, "betaword", guesses, only_with="project") == set()
    for tool in ("memory_recall", "memory_smart_search", "memory_lesson_recall"):
        text = str(api.tool(tool, query="note", project="a"))
        assert "alphaword" in text
        assert "betaword" not in text


places = st.tuples(st.sampled_from([None, "a", "b", "a%", "*"]), st.sampled_from([None, "x", "y"]))


def test_reads_return_exactly_what_is_in_scope(make_api, tmp_path_factory):
    @settings(max_examples=15)
    @given(st.lists(places, min_size=1, max_size=8), places)
    def check(saved, reader):
        api = make_api(tmp_path_factory.mktemp("scope"))
        project, agent = reader
        expected = set()
        for number, (in_project, by_agent) in enumerate(saved):
            memory = api.remember(f"ledger entry{number}", project=in_project, agentId=by_agent)
            if (project is None or in_project in (None, project)) and agent in (None, by_agent):
                expected.add(memory["id"])
        filters = {
            name: value for name, value in (("project", project), ("agentId", agent)) if value
        }
        assert {each["id"] for each in api.get("/memories", **filters)["memories"]} == expected
        assert {each["id"] for each in api.search("ledger", **filters)} == expected
        assert {each["id"] for each in api.post("/context", **filters)["included"]} == expected

    check()


def test_a_request_that_names_no_project_does_not_mix_projects_up(api):
    api.observe(
        {"tool_name": "Edit", "tool_input": {"file_path": "/code/a/src/index.ts"}}, project="a"
    )
    api.remember("alphaword", project="a")
    api.post("/session/start", sessionId="in-b", project="b")
    assert api.post("/context", sessionId="in-b")["context"] == ""
    assert api.post("/enrich", sessionId="new", files=["/code/b/src/index.ts"])["context"] == ""
