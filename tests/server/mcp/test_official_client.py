"""The official MCP client against a real server, over both transports and in both eras."""

import asyncio
import json
import os
import subprocess
from contextlib import closing

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ListRootsResult, Root

from agentmemory.common.home import running_server_url
from tests.support.api import bearer
from tests.support.git import make_repository
from tests.support.hook import closed_port
from tests.support.mcp import message
from tests.support.server import AGENTMEMORY, ServerProcess

SECRET = "made-up-secret"
TEXT = "Đà Nẵng 部署"
MODES = {"auto": "2026-07-28", "legacy": "2025-11-25"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with closing(
        ServerProcess(tmp_path_factory.mktemp("data"), {"AGENTMEMORY_SECRET": SECRET})
    ) as it:
        yield it


def stdio(url, folder, *options, **variables):
    environment = {**os.environ, "AGENTMEMORY_URL": url, "AGENTMEMORY_SECRET": SECRET, **variables}
    command, *arguments = [*AGENTMEMORY, "mcp", *options]
    return StdioServerParameters(command=command, args=arguments, env=environment, cwd=folder)


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return json.loads(result.content[0].text)


async def exercise(client, mode, project):
    assert client.protocol_version == MODES[mode]
    assert 0 < len(client.instructions.encode()) < 2048
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert tools["memory_recall"].annotations.read_only_hint
    assert tools["memory_forget"].annotations.destructive_hint

    saved = await call(client, "memory_save", content=f"{TEXT} zebra42")
    assert (saved["memory"]["content"], saved["memory"]["project"]) == (f"{TEXT} zebra42", project)
    found = await call(client, "memory_smart_search", query="zebra42")
    assert [hit["obsId"] for hit in found["results"]] == [saved["memory"]["id"]]

    refused = await client.call_tool("memory_save", {})
    assert refused.is_error
    assert "content" in refused.content[0].text
    with pytest.raises(MCPError, match="no tool named"):
        await client.call_tool("部署", {})

    uris = [str(resource.uri) for resource in (await client.list_resources()).resources]
    for template in (await client.list_resource_templates()).resource_templates:
        uris.append(template.uri_template.format(name=project, id="default"))
    read = {uri: (await client.read_resource(uri)).contents[0].text for uri in uris}
    assert len(read) == 6
    assert json.loads(read["agentmemory://memories/latest"])[0]["id"] == saved["memory"]["id"]
    with pytest.raises(MCPError, match="no resource"):
        await client.read_resource("agentmemory://nope")

    assert len((await client.list_prompts()).prompts) == 3
    prompt = await client.get_prompt("recall_context", {"task_description": "zebra42"})
    assert prompt.messages[0].content.text.count(TEXT) == 1


@pytest.mark.parametrize("mode", MODES)
def test_over_http(server, mode):
    async def scenario():
        async with httpx2.AsyncClient(headers=bearer(SECRET), timeout=120) as http:
            url = f"{server.url}/mcp?project=http-{mode}"
            async with Client(streamable_http_client(url, http_client=http), mode=mode) as client:
                await exercise(client, mode, f"http-{mode}")

    asyncio.run(scenario())


@pytest.mark.parametrize("mode", MODES)
def test_over_stdio_in_a_legacy_locale(server, mode, tmp_path):
    folder = make_repository(tmp_path / f"stdio-{mode}") / "src"
    folder.mkdir()

    async def scenario():
        async with Client(
            stdio(server.url, folder, PYTHONIOENCODING="cp1252"), mode=mode
        ) as client:
            await exercise(client, mode, f"stdio-{mode}")

    asyncio.run(scenario())


@pytest.mark.filterwarnings("ignore:The roots capability")
def test_started_outside_the_project_it_follows_the_folder_or_the_roots(server, tmp_path):
    shop, blog = (make_repository(tmp_path / name) for name in ("my shop", "blog"))
    roots = [shop, blog, None, shop]

    async def list_roots(_context):
        folder = roots.pop(0)
        return ListRootsResult(roots=[Root(uri=folder.as_uri())] if folder else [])

    async def projects(folder, count):
        started = stdio(server.url, tmp_path.anchor, "--folder", folder)
        async with Client(started, mode="legacy", list_roots_callback=list_roots) as client:
            saves = [await call(client, "memory_save", content=f"n{n}") for n in range(count)]
        return [each["memory"].get("project") for each in saves]

    assert asyncio.run(projects("${workspaceFolder}", 3)) == ["my shop", "blog", None]
    assert asyncio.run(projects(str(blog), 1)) == ["blog"]


def test_a_client_that_never_gives_its_roots_is_still_answered(server, tmp_path):
    opening = message("initialize", protocolVersion="2025-11-25", capabilities={"roots": {}})
    save = message("tools/call", name="memory_save", arguments={"content": "rootless"})
    result = subprocess.run(
        [*AGENTMEMORY, "mcp"],
        input=f"{json.dumps(opening)}\n{json.dumps(save)}\n".encode(),
        env=stdio(server.url, tmp_path).env,
        cwd=tmp_path.anchor,
        capture_output=True,
        timeout=120,
        check=True,
    )
    _, asked, saved = map(json.loads, result.stdout.splitlines())
    assert asked["method"] == "roots/list"
    assert "global" in saved["result"]["content"][0]["text"]


def test_a_server_that_is_down_is_an_error_and_never_a_second_store(tmp_path, data_home):
    async def scenario(url):
        async with Client(stdio(url, tmp_path, "--tools", "lean")) as client:
            assert "memory_tools" in [tool.name for tool in (await client.list_tools()).tools]
            return await client.call_tool("memory_save", {"content": "note"})

    with closed_port() as url:
        result = asyncio.run(scenario(url))
    assert result.is_error
    assert "agentmemory serve" in result.content[0].text
    assert not data_home.exists()
    assert running_server_url(data_home) is None


def test_stdio_survives_bad_lines_names_a_wrong_secret_and_ends_with_stdin(server, tmp_path):
    save = {"name": "memory_save", "arguments": {"content": "note"}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": save})
    result = subprocess.run(
        [*AGENTMEMORY, "mcp"],
        input=b"\xff{\n\n\xef\xbb\xbf" + request.encode() + b"\r\n",
        env=stdio(server.url, tmp_path, AGENTMEMORY_SECRET="wrong").env,
        capture_output=True,
        timeout=120,
        check=True,
    )
    unreadable, refused = map(json.loads, result.stdout.splitlines())
    assert unreadable["error"]["code"] == -32700
    assert "AGENTMEMORY_SECRET" in refused["result"]["content"][0]["text"]
