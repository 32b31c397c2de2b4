import json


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
