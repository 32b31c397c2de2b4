import json
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import agentmemory
from tests.support.server import ServerProcess

SECRET = "made-up-secret-for-the-client"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    variables = {"AGENTMEMORY_SECRET": SECRET}
    with closing(ServerProcess(tmp_path_factory.mktemp("client"), variables)) as process:
        yield process


@pytest.fixture
def client(server, request):
    return agentmemory.Client(server.url, secret=SECRET, project=request.node.name)


def test_remember_search_evolve_and_forget(client, server):
    server.remember("The port of another project", project="other")
    kept = client.remember("Deploys need the VPN")
    first = client.remember("The port is 8080", type="architecture", files=["app.py"])
    second = client.evolve(first.id, "The port is 9090")

    (hit,) = client.search("port")
    assert (hit.id, hit.kind, hit.text) == (second.id, "memory", "The port is 9090")
    assert (second.version, second.type, hit.time) == (2, "architecture", second.created_at)
    assert "9090" in client.context(budget=500)

    assert client.forget(second.id)
    assert not client.forget(second.id)
    with pytest.raises(agentmemory.AgentMemoryError, match="say what to forget"):
        client.call("POST /forget")
    assert client.run_tool("memory_forget", {}).startswith("Error:")
    assert [each["id"] for each in client.call("GET /memories")["memories"]] == [kept.id]


def test_tools_in_function_calling_form(client):
    openai = {tool["function"]["name"]: tool for tool in client.tools()}
    anthropic = {tool["name"]: tool for tool in client.tools("anthropic")}
    schema = openai["memory_debug"]["function"]["parameters"]
    assert openai["memory_debug"]["type"] == "function"
    assert schema == anthropic["memory_debug"]["input_schema"]
    assert schema["required"] == ["operation"]

    arguments = '{"operation": "start", "symptom": "It hangs", "project": null}'
    started = json.loads(client.run_tool("memory_debug", arguments))

    assert started["investigation"]["project"] == "test_tools_in_function_calling_form"
    assert "symptom is required" in client.run_tool("memory_debug", {"operation": "start"})
    assert client.run_tool("memory_debug", "{broken").startswith("Error:")


def test_the_environments_secret_goes_only_to_the_environments_server(server, monkeypatch):
    monkeypatch.setenv("AGENTMEMORY_URL", server.url)
    monkeypatch.setenv("AGENTMEMORY_SECRET", SECRET)
    assert agentmemory.Client().search("nothing-like-it") == []

    with pytest.raises(agentmemory.AgentMemoryError) as refusal:
        agentmemory.Client(server.url).search("anything")
    assert refusal.value.code == "unauthorized"


def test_failures_carry_a_code_and_details(client):
    task = {"actionId": client.call("POST /actions", title="Ship")["action"]["id"]}
    client.call("POST /leases/acquire", **task, agentId="ada")

    with pytest.raises(agentmemory.AgentMemoryError) as refusal:
        client.call("POST /leases/acquire", **task, agentId="bob")
    assert (refusal.value.code, refusal.value.details["heldBy"]) == ("conflict", "ada")
    with pytest.raises(ValueError, match="POST /search"):
        client.call("search")


def test_importing_the_package_loads_nothing_else():
    script = (
        "import sys; had = set(sys.modules); import agentmemory; print(*set(sys.modules) - had)"
    )

    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == [
        "agentmemory"
    ]


def test_the_examples_in_the_manual_run(server, monkeypatch):
    monkeypatch.setenv("AGENTMEMORY_URL", server.url)
    monkeypatch.setenv("AGENTMEMORY_SECRET", SECRET)
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text("utf-8")
    names = {}

    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), names)

    assert "9090" in names["briefing"]
    assert "9090" in names["result"]
