import pytest

GOOD = {"scenario": "rename", "success": True, "accuracy": 90, "toolUses": 19, "durationMs": 925}


@pytest.fixture
def ledger(feature):
    return feature("memory_prompt")


def test_tuning_a_skill_until_it_converges(ledger):
    ledger("register", name="review", path="skills/review.md", project="shop")
    assert ledger("register", name="review", owner="ada", project="shop")["prompt"]["path"]
    assert ledger("convergence", name="review")["reason"] == "too_few_rounds"

    ledger("eval", name="review", results=[{**GOOD, "unclear_points": ["Which schema applies"]}])
    verdict = ledger("eval", name="review", results=[GOOD], changes="Linked it")["verdict"]
    assert verdict["message"] == "Round 1 left unclear: Which schema applies"
    (found,) = ledger("evidence", name="review", query="schemas")["evidence"]
    assert found["round"]["iteration"] == 1

    assert ledger("eval", name="review", results=[GOOD])["verdict"]["converged"]
    assert ledger("convergence", name="review")["iterationsChecked"] == [2, 3]
    assert ledger("convergence", name="review", window=3)["reason"] == "unclear_points"
    assert [each["iteration"] for each in ledger("get", name="review")["rounds"]] == [1, 2, 3]
    assert [(each["name"], each["rounds"]) for each in ledger("list")["prompts"]] == [("review", 3)]


@pytest.mark.parametrize(
    ("second", "reason"),
    [
        ({"accuracy": 93, "toolUses": 21, "durationMs": 1075}, "converged"),
        ({"accuracy": 93.1}, "accuracy_unstable"),
        ({"accuracy": 86.9}, "accuracy_unstable"),
        ({"toolUses": 22}, "tool_uses_unstable"),
        ({"durationMs": 1076}, "duration_unstable"),
        ({"success": False}, "scenario_failed"),
        ({"unclearPoints": "What is done, exactly"}, "unclear_points"),
        ({"durationMs": None}, "missing_metric"),
    ],
)
def test_each_limit_is_inclusive_and_names_its_reason(api, second, reason):
    api.post("/prompts", name="review")
    api.post("/prompts/eval", name="review", results=[GOOD])
    api.post("/prompts/eval", name="review", results=[GOOD | second])

    verdict = api.get("/prompts/convergence", name="review")

    assert (verdict["reason"], verdict["converged"]) == (reason, reason == "converged")


def test_no_tool_uses_is_stable_and_a_skipped_scenario_is_no_pass(api):
    api.post("/prompts", name="review")
    fields = {"name": "review", "results": [GOOD | {"toolUses": 0}]}
    api.post("/prompts/eval", **fields)
    assert api.post("/prompts/eval", **fields)["verdict"]["converged"]

    verdict = api.post("/prompts/eval", **fields, scenarios=[{"name": "hard"}])["verdict"]
    assert verdict["message"] == "Round 3 did not pass hard."


def test_bad_reports_are_refused(ledger):
    assert "Register it" in ledger.refuses(404, "eval", name="review", results=[GOOD])
    ledger("register", name="review", project="shop")
    ledger("eval", name="review", results=[GOOD], iteration=4)

    assert "already" in ledger.refuses(409, "eval", name="review", results=[GOOD], iteration=4)
    assert "results" in ledger.refuses(400, "eval", name="review", results=[])
    too_good = [GOOD | {"accuracy": 101}]
    assert "results.0.accuracy" in ledger.refuses(400, "eval", name="review", results=too_good)
    assert "window" in ledger.refuses(400, "convergence", name="review", window=1)
    ledger("register", name="review", project="blog")
    assert "blog, shop" in ledger.refuses(400, "get", name="review")


def test_forgetting_a_prompt_takes_its_rounds(api):
    prompt = api.post("/prompts", name="review")["prompt"]
    api.post("/prompts/eval", name="review", results=[GOOD], changes="wombat9")

    api.post("/forget", memoryId=prompt["id"])

    assert api.search("wombat9") == []


def test_a_grouped_tool_says_what_each_verb_needs(api):
    tools = {tool["name"]: tool["inputSchema"] for tool in api.get("/mcp/tools")["tools"]}
    schema = tools["memory_prompt"]

    assert schema["required"] == ["operation"]
    assert "eval(name, results)" in schema["properties"]["operation"]["description"]
    assert "success" in schema["properties"]["results"]["items"]["properties"]
    refusal = api.post("/mcp/call", name="memory_prompt", arguments={"operation": "tune"})
    assert "'register'" in refusal["content"][0]["text"]
