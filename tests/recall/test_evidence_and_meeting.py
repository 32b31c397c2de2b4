import json

from agentmemory.knowledge.derived import Insight


def test_evidence_gives_each_source_a_place(api, cli):
    for number in range(8):
        api.remember(f"Redis note {number}")
    api.post("/decisions", title="Use Redis", rationale="It is there", alternatives=["Memcached"])
    api.post("/debug/start", symptom="Redis times out")
    api.post("/events", text="Upgraded Redis", project="other")
    results = api.tool("memory_evidence_first", query="redis", limit=3, project="shop")["results"]
    assert [each["from"] for each in results] == ["decision", "incident", "memory"]
    assert "Turned down: Memcached" in cli("evidence", "redis")


def test_a_meeting_brief_is_saved_filed_back_and_forgotten_with_what_it_quotes(api, cli):
    api.post("/extract", text="Simon Kim is the CEO of Hashed. Anna Novak is the CEO of Hashed.")
    cli("events", "add", "Lunch about pricing", "--entity", "Simon Kim")
    action = api.post("/actions", title="Send Simon Kim the quote")["action"]
    api.post("/actions", title="Call Simon Kimura")
    text = cli("brief", "Simon Kim", "--meeting")
    for part in (
        "Hashed, CEO: Simon Kim",
        "Lunch about",
        "[ ] Get the status of: Send",
        "Ask which",
    ):
        assert part in text
    assert "Kimura" not in text
    saved = api.post("/brief/meeting", entity="Simon Kim", save=True, fileBack=True)
    again = api.get("/brief/meeting", entity="Simon Kim")
    assert "Prepared a meeting brief" in cli("events", "list", "--entity", "Simon Kim")
    assert saved["eventId"] in again["ids"]
    assert saved["memoryId"] not in again["ids"]
    api.post("/forget", ids=[action["id"]])
    assert "the quote" not in str(api.get("/export"))
    api.get("/brief/meeting", entity="Nobody", expect=404)


def test_a_saved_brief_keeps_no_thread_that_a_forget_would_miss(api):
    todos = {"todos": [{"content": "Ask Acme about the zebra", "status": "pending"}]}
    seen = api.observe({"tool_name": "TodoWrite", "tool_input": todos})["observationId"]
    api.run_command("make")
    api.post("/slot", label="pending_items", content="- Acme is owed", project="shop")
    api.advance(days=2)
    api.post("/slot/append", label="pending_items", text="- Send Acme the okapi", project="shop")
    api.post("/actions", title="Call Acme", project="shop")
    api.advance(days=2)
    saved = api.post("/brief/meeting", entity="Acme", project="shop", save=True)
    assert all(word in saved["text"] for word in ("zebra", "okapi", "Call Acme"))
    assert "Call Acme" in api.get(f"/memories/{saved['memoryId']}")["memory"]["content"]
    api.post("/forget", ids=[seen])
    assert "zebra" not in str(api.get("/export"))
    assert "okapi" not in str(api.get("/export")["memories"])


def test_a_saved_brief_goes_with_the_memory_behind_an_insight_that_it_quotes(api):
    memory = api.remember("They pay late")["id"]
    insight = Insight(
        id="ins_1",
        title="Late",
        content="[[Acme]] pays late",
        source_memory_ids=[memory],
        created_at=api.now(),
    )
    with api.workspace.system_call("test").write() as transaction:
        transaction.put(insight)
    assert "pays late" in api.post("/brief/meeting", entity="Acme", save=True)["text"]
    later = api.post("/evolve", memoryId=memory, newContent="They are prompt")["memory"]["id"]
    api.post("/forget", memoryId=later)
    assert "pays late" not in str(api.get("/export"))


def test_a_snapshots_name_stands_for_its_time(api, cli):
    old = api.remember("The port is 8080")
    api.advance(hours=1)
    api.post("/snapshots", name="before")
    api.advance(hours=1)
    api.post("/evolve", memoryId=old["id"], newContent="The port is 9090")
    assert [hit["id"] for hit in api.search("port", snapshot="before")] == [old["id"]]
    assert "8080" in cli("search", "port", "--as-of", "before")
    assert [each["id"] for each in api.get("/memories", asOf="before")["memories"]] == [old["id"]]
    assert "8080" in api.post("/context", asOf="before", project="shop")["context"]
    assert "snapshot" in api.post("/search", query="port", asOf="never", expect=400)["error"]


def test_the_benchmark_counts_hits_and_misses_and_changes_nothing(api, cli, tmp_path):
    assert "no memories" in cli("benchmark", expect=1)
    memory = api.remember("Staging listens on port 8080")
    assert cli.json("benchmark")["mrr"] == 1
    cases = [{"query": "staging port", "expect": "8080"}, {"query": "staging", "expect": "9090"}]
    file = tmp_path / "cases.jsonl"
    file.write_text("\r\n".join(map(json.dumps, cases)), encoding="utf-16")
    report = cli("benchmark", file)
    assert "first 10: 50.0%" in report
    assert "Missed: staging [9090]" in report
    assert api.get(f"/memories/{memory['id']}")["memory"]["uses"] == 0
    file.write_text("query,expect")
    assert "JSON" in cli("benchmark", file, expect=2)
