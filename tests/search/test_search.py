import pytest

from tests.support.search import found
from tests.support.server import run_cli


def test_the_quick_start_query_finds_its_memory(api):
    text = "JWT auth uses jose middleware in src/middleware/auth.ts"
    memory = api.remember(text, concepts=["auth", "jwt"])
    reply = api.post("/search", query="authentication middleware", limit=5)
    (hit,) = reply["results"]
    assert (reply["format"], reply["truncated"]) == ("full", False)
    assert (hit["sessionId"], hit["passage"]) == ("memory", text)
    shown = hit["observation"]
    assert (shown["id"], shown["type"], shown["facts"]) == (memory["id"], "decision", [text])


def test_a_save_is_found_at_once_and_after_a_restart(make_api):
    api = make_api()
    assert found(api, "jose") == []
    api.remember("we chose jose for JWT")
    assert found(api, "jose") == ["we chose jose for JWT"]
    api.close()
    assert found(make_api(), "jose") == ["we chose jose for JWT"]


def test_text_is_found_the_way_people_ask(api):
    notes = {
        "数据库连接池已经耗尽": ["连接池"],
        "parseInvoiceDate fails": ["invoice date", "parseInvoiceDate", "parse_invoice_date"],
        "the pool lives in src/db.py": ["src/db.py", "db.py", '"pool', "pool*", "pool AND NOT"],
        "don't retry on 409": ["don't", "retries"],
        "run the a-b comparison": ["a-b", "NEAR(comparison"],
        "the kubernetes migration is blocked": ["kuberntes", "migraiton", "kube"],
    }
    for note in notes:
        api.remember(note)
    for note, queries in notes.items():
        for query in queries:
            assert found(api, query)[0] == note, query
    assert found(api, '"') == []
    assert found(api, "tulip planting depth") == []


@pytest.mark.parametrize(
    "fields",
    [
        {"limit": 0, "token_budget": 0},
        {"limit": 2.5},
        {"limit": 10**6},
        {"format": "Detailed"},
        {"token_budget": 900.5},
    ],
)
def test_whatever_the_bridge_sends_is_answered(api, fields):
    api.remember("we chose jose for JWT")
    for route in ("/search", "/smart-search"):
        assert len(api.post(route, query="jose", **fields)["results"]) == 1


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({}, "query"),
        ({"query": "x", "limit": -1}, "limit"),
        ({"query": "x", "after": "soon"}, "after"),
    ],
)
def test_bad_input_names_its_field(api, fields, named):
    for route in ("/search", "/smart-search"):
        assert named in api.post(route, expect=400, **fields)["error"]


def test_tools_answer_compactly_and_expand_by_id(api):
    text = "Filler about nothing much. " * 40 + "The cache key omits the locale. " + "More. " * 60
    memory = api.remember(text)
    (hit,) = api.tool("memory_recall", query="cache locale")["results"]
    assert "The cache key omits the locale." in hit["passage"]
    assert len(str(hit)) < len(text) / 2
    expanded = api.tool("memory_smart_search", expandIds=f"{hit['obsId']},mem_unknown")
    assert expanded["results"][0]["observation"]["narrative"] == memory["content"]
    assert expanded["missing"] == ["mem_unknown"]


def test_a_token_budget_cuts_the_list_and_says_so(api):
    for number in range(5):
        api.remember(f"deploy note {number}")
    reply = api.post("/search", query="deploy", format="narrative", token_budget=200)
    assert 0 < len(reply["results"]) < 5
    assert reply["truncated"]
    assert reply["tokens_used"] <= reply["tokens_budget"] == 200
    assert reply["text"].startswith("1. deploy note")


def test_the_command_prints_hits_with_no_server(api):
    memory = api.remember("we chose jose for JWT", project="shop")
    api.close()
    printed = run_cli("search", "jose", "--project", "shop", "--explain").stdout
    assert "we chose jose for JWT" in printed
    assert memory["id"] in printed
    assert "keywords" in printed


def test_a_changed_language_stems_the_stored_records_again(api, start_server):
    api.remember("Die Verbindungen brechen ab")
    assert found(api, "Verbindungen") != []
    api.close()
    server = start_server(AGENTMEMORY_LANGUAGE="german")
    server.wait_for_jobs()
    (hit,) = server.post("/search", query="Verbindung", explain=True)["results"]
    assert hit["explain"]["terms"] == ["verbind"]


def test_an_expanded_tool_call_has_its_whole_output(api):
    output = "\n".join(f"step {number} done" for number in range(300))
    api.run_command("make release", output)
    (hit,) = api.post("/smart-search", query="make release")["results"]
    (shown,) = api.post("/smart-search", expandIds=[hit])["results"]
    assert shown["observation"]["toolOutput"] == output


@pytest.mark.parametrize("past", [False, True])
def test_a_type_filter_takes_any_of_its_types_and_kinds(api, past):
    api.remember("redis listens on 6380")
    api.remember("redis crashes on boot", type="bug")
    api.post("/lessons", content="restart redis first")
    api.post("/facts", subject="redis", predicate="owner", object="Dana")
    when = {"asOf": api.now().isoformat()} if past else {}
    for names, texts in (
        ("fact", {"redis listens on 6380", "redis owner Dana"}),
        (["bug", "lesson"], {"redis crashes on boot", "restart redis first"}),
        (["task", "summary"], set()),
    ):
        assert set(found(api, "redis", type=names, **when)) == texts


def test_an_expanded_memory_keeps_its_stale_mark(api):
    memory = api.remember("Totals are rounded once", project="shop", files=["cart.py"])
    api.advance(minutes=1)
    api.observe({"tool_name": "Edit", "tool_input": {"file_path": "/code/shop/cart.py"}})
    (result,) = api.post("/smart-search", expandIds=[memory["id"]])["results"]
    assert result["stale"]["files"] == ["cart.py"]
