"""Three long Claude Code sessions, checked against counts taken from the files themselves."""

import json

from agentmemory.agents.discovery import reader_for
from agentmemory.agents.transcripts.lines import TranscriptFile
from tests.support.server import run_cli


def tool_calls(folder):
    lines = (json.loads(line) for path in folder.rglob("*.jsonl") for line in path.open("rb"))
    messages = (line["message"] for line in lines if line["type"] == "assistant")
    return sum(block["type"] == "tool_use" for message in messages for block in message["content"])


def test_import_search_and_context(server, outside_data):
    folder = outside_data / "transcripts"
    arguments = ("import", folder, "--project", "spotter", "--json")
    first, second = (json.loads(run_cli(*arguments).stdout) for _ in range(2))
    assert (len(first["sessionIds"]), second["observations"]) == (3, 0)

    stored = server.get("/observations", limit=5000)["observations"]
    assert sum("toolName" in each for each in stored) == tool_calls(folder)
    prompts = [each["userPrompt"] for each in stored if "userPrompt" in each]
    assert len(prompts) == 7
    assert not any(prompt.startswith(("<", "[")) for prompt in prompts)

    assert server.search("push failed no upstream")[0]["title"].startswith("git push failed")
    told = server.post("/context", project="spotter")
    assert told["omitted"] == []
    assert not any(item["cut"] for item in told["included"])
    for wanted in ("6 commits, no push seen", "git push --set-upstream", "Left open: filed issue"):
        assert wanted in told["context"]


def test_only_failures_met_before_draw_a_hint(api, outside_data):
    hints = []
    for name in ("gqc", "fum", "4te"):
        (path,) = (outside_data / "transcripts").glob(f"*-{name}/*.jsonl")
        for event in reader_for(path).read(TranscriptFile(path)):
            if told := api.post("/hook", project="spotter", contextLimit=9000, **event)["context"]:
                hints += [told] * ("tool_name" in event["data"])
            api.run_jobs()
    failures = api.get("/observations", type="error")["total"]
    assert (failures, len(hints)) == (33, 3)
    assert "config/test.exs" in hints[0]
    assert "mix deps.get" in hints[1]
    assert "git push --set-upstream origin spotter-fum" in hints[2]
