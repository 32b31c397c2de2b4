import pytest

from agentmemory.knowledge.mentions import mentioned


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "See [[Billing API|it]] and src/auth/jwt.py.",
            {"Billing API": "topic", "src/auth/jwt.py": "file"},
        ),
        (
            "parseDate and load_all() fail in AuthService",
            dict.fromkeys(["parseDate", "load_all", "AuthService"], "symbol"),
        ),
        (
            "pip install jose, @scope/ui and flask==3.1",
            dict.fromkeys(["jose", "@scope/ui", "flask"], "package"),
        ),
        ("We run Node.js, e.g. on https://x.dev/a.html", {"Node.js": "topic"}),
        ("if [[ -f x ]]; frame[[cols]] = [[1, 2]]; npm install fails", {}),
    ],
)
def test_mentions(text, expected):
    assert {entity.name: entity.type for entity in mentioned(text)} == expected


def test_a_brief_gathers_facts_backlinks_and_neighbours_within_the_project(api):
    api.post("/facts", subject="Billing", predicate="owner", object="Mara", validFrom="2026-01-01")
    api.post("/facts", subject="Billing", predicate="owner", object="Zed")
    api.remember("[[billing]] rounds in src/vat.py", project="shop")
    api.remember("Billing is slow on Mondays", project="shop")
    api.remember("[[Billing]] is a secret here", project="other")
    brief = api.tool("memory_brief", entity="billing", project="shop")
    assert [[f["object"] for f in brief[part]] for part in ("facts", "history")] == [
        ["Zed"],
        ["Mara"],
    ]
    assert [link["text"] for link in brief["backlinks"]] == [
        "[[billing]] rounds in src/vat.py",
        "Billing is slow on Mondays",
    ]
    assert {node["name"] for node in brief["related"]} == {"Zed", "src/vat.py"}
    assert api.get("/brief", entity="vat.py")["entity"] == {"name": "src/vat.py", "type": "file"}


def test_the_graph_follows_forgetting(api):
    memory = api.remember("[[Billing]] rounds in src/vat.py")
    stats = api.get("/graph/stats")
    assert (stats["totalEdges"], stats["nodesByType"]) == (1, {"topic": 1, "file": 1})
    api.post("/forget", memoryId=memory["id"])
    assert api.get("/graph/entities")["nodes"] == []


def test_search_hops_along_a_link(api):
    api.remember("Invoices are rendered by [[Quill]]", project="shop")
    api.remember("[[Quill]] needs a licence key", project="shop")
    api.remember("[[Quill]] is private", project="other")
    assert [hit["narrative"] for hit in api.search("invoices", project="shop")] == [
        "Invoices are rendered by [[Quill]]",
        "[[Quill]] needs a licence key",
    ]


def test_stored_entities_links_and_events_join_the_graph_and_the_brief(api):
    made = {"createdAt": "2026-03-01T09:00:00Z"}
    link = {"id": "e1", "type": "works_at", "sourceNodeId": "n1", "targetNodeId": "n2"}
    records = {
        "graphNodes": [
            {"id": "n1", "name": "Ada Byron", "type": "person", "aliases": ["Ada"], **made},
            {"id": "n2", "name": "Acme", "type": "company", **made},
        ],
        "graphEdges": [link | {"weight": 0.5, **made}],
        "events": [{"id": "evt_1", "text": "Signed the lease", "entity": "Ada Byron", **made}],
    }
    assert api.post("/import", exportData={"formatVersion": 1, **records})["failed"] == 0

    graph = api.get("/graph/entities", entity="Ada")
    assert [node["name"] for node in graph["nodes"]] == ["Ada Byron", "Acme"]
    assert [edge["type"] for edge in graph["edges"]] == ["works_at"]
    [backlink] = api.get("/brief", entity="Ada Byron")["backlinks"]
    assert backlink["text"] == "Signed the lease"
    assert api.get("/export")["graphEdges"][0]["weight"] == 0.5
