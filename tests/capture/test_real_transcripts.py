"""Three long Claude Code sessions, checked against counts taken from the files themselves."""

import json

from agentmemory.agents.discovery import reader_for
from agentmemory.agents.transcripts.lines import TranscriptFile
from tests.support.server import run_cli


def calls_that_ran(folder):
    left_out = ("<tool_use_error>", "The user doesn't", "<retrieval_status>timeout")
    lines = (json.loads(line) for path in folder.rglob("*.jsonl") for line in path.open("rb"))
    contents = (line["message"]["content"] for line in lines if line["type"] == "user")
    blocks = (block for content in contents if isinstance(content, list) for block in content)
    results = (str(block["content"]) for block in blocks if block["type"] == "tool_result")
    return sum(not result.startswith(left_out) for result in results)


def test_import_search_and_context(server, outside_data):
    folder = outside_data / "transcripts"
    arguments = ("import", folder, "--project", "spotter", "--json")
    first, second = (json.loads(run_cli(*arguments).stdout) for _ in range(2))
    assert (len(first["sessionIds"]), second["observations"]) == (3, 0)

    stored = server.get("/observations", limit=5000)["observations"]
    # One background command is seen to end only in a notification.
    assert sum("toolName" in each for each in stored) == calls_that_ran(folder) + 1
    prompts = [each["userPrompt"] for each in stored if "userPrompt" in each]
    assert len(prompts) == 7
    assert not any(prompt.startswith(("<", "[")) for prompt in prompts)

    assert server.search("push failed no upstream")[0]["title"].startswith("git push failed")
    server.wait_for_jobs()
    told = server.post("/context", project="spotter")
    assert told["omitted"] == []
    assert not any(item["cut"] for item in told["included"])
    for wanted in ("--set-upstream origin", "- Changed: ", "- State: committed “"):
        assert wanted in told["context"]


def test_only_failures_met_before_draw_a_hint(api, outside_data):
    hints = []
    for name in ("gqc", "fum", "4te"):
        (path,) = (outside_data / "transcripts").glob(f"*-{name}/*.jsonl")
        for event in reader_for(path).read(TranscriptFile(path)):
            if told := api.post("/hook", project="spotter", contextLimit=9000, **event)["context"]:
                hints += [told] * ("tool_name" in event["data"])
            api.run_jobs()
    [cure] = [hint for hint in hints if "Cure:" in hint]
    assert "`git push --set-upstream origin spotter-fum`" in cure
