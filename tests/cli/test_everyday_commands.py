import json
import socket
import subprocess
import sys
from contextlib import closing

import pytest
from websockets.sync.client import connect

from tests.support.server import ServerProcess, run_cli


def as_json(*arguments, **options):
    return json.loads(run_cli(*arguments, "--json", **options).stdout)


@pytest.mark.parametrize("running", [False, True], ids=["no server", "server"])
def test_remember_search_and_forget(running, start_server):
    server = start_server() if running else None
    memory = as_json("remember", "Đà Nẵng 部署 uses \x1b]0;x\x07 jose", "--project", "shop")[
        "memory"
    ]
    told = run_cli("context", "--project", "shop").stdout
    assert "Đà Nẵng 部署" in told
    assert "\x1b" not in told
    assert memory["id"] in run_cli("search", "jose").stdout
    status = as_json("status")
    assert (status["running"], status["counts"]["memories"]) == (running, 1)
    assert not server or server.get("/memories")["total"] == 1
    assert "Indexed 1 " in run_cli("reindex").stdout
    assert "memory × 1" in run_cli("forget", "--project", "shop", stdin="n\n", expect=1).stderr
    assert "Forgot memory × 1" in run_cli("forget", memory["id"]).stdout
    assert memory["id"] in run_cli("forget", memory["id"], expect=1).stderr
    status = run_cli("status").stdout
    assert "memories 0" in status
    assert "nothing off this machine" in status


def test_a_memory_belongs_to_the_repository_it_is_saved_in(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "shop"], check=True)
    assert (
        as_json("remember", "-", stdin="inside\n", cwd=tmp_path / "shop")["memory"]["project"]
        == "shop"
    )
    assert "project" not in as_json("remember", "outside", cwd=tmp_path)["memory"]


@pytest.mark.parametrize(
    ("arguments", "variables", "expected"),
    [
        ((), {"TOKEN_BUDGET": "lots"}, "TOKEN_BUDGET"),
        ((), {"AGENTMEMORY_AGENT_SCOPE": "isolated"}, "AGENT_ID"),
        (("--host", "0.0.0.0"), {}, "AGENTMEMORY_SECRET"),
    ],
)
def test_a_bad_setting_stops_start_up_with_one_line(arguments, variables, expected):
    (line,) = run_cli("serve", "--port", 0, *arguments, expect=1, **variables).stderr.splitlines()
    assert expected in line


def test_a_busy_port_stops_start_up_with_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        (line,) = run_cli("serve", "--port", port, expect=1).stderr.splitlines()
    assert f"Port {port} is in use" in line


def test_a_second_server_is_refused_and_the_first_can_be_stopped(server):
    assert "Another agentmemory process" in run_cli("serve", "--port", 0, expect=1).stderr
    assert run_cli("stop").stdout == "Stopped the server.\n"
    assert server.process.wait(30) == 0
    assert run_cli("stop").stdout == "No server is running.\n"


def test_help_fits_a_screen_and_loads_nothing_slow():
    result = run_cli("--help", PYTHONPROFILEIMPORTTIME=1)
    assert len(result.stdout.splitlines()) <= 50
    imported = set(result.stderr.split())
    assert "click" in imported
    assert not {"flask", "pydantic", "numpy", "nltk", "rich"} & imported


def test_the_server_that_windows_uses_also_serves(data_home):
    program = """
import agentmemory.server.web.gunicorn_server as posix, agentmemory.server.serve as server
from agentmemory.settings import load_settings
posix.run_gunicorn = server.run_werkzeug
server.serve(load_settings())
"""
    with closing(ServerProcess(data_home, {}, [sys.executable, "-c", program])) as server:
        assert "Werkzeug" in server.http.get("/agentmemory/livez").headers["Server"]
        with connect(server.stream_url) as stream:
            memory = server.remember("served")
            assert json.loads(stream.recv(30))["id"] == memory["id"]
