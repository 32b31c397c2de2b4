import re
import shlex
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from agentmemory import __version__
from agentmemory.cli.updates import check_updates

REPLIES = {
    "/same": f'{{"version": "{__version__}"}}',
    "/release": '{"tag_name": "v99.1.0"}',
    "/index": '{"info": {"version": "99.2"}}',
    "/older": '{"version": "0.0.1"}',
    "/page": "<html>",
}


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.path in REPLIES else 404)
        self.end_headers()
        self.wfile.write(REPLIES.get(self.path, "").encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def publisher():
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("/same", "ok", "up to date"),
        ("/older", "ok", "up to date"),
        ("/release", "warn", "99.1.0 is out"),
        ("/index", "warn", "99.2 is out"),
        ("/page", "warn", "names no version"),
        ("/gone", "warn", "404"),
    ],
)
def test_the_check_for_updates(publisher, path, status, message):
    finding = check_updates(publisher + path)
    assert finding.status == status
    assert message in finding.message


def test_there_is_no_address_by_default(api):
    assert "no address" in check_updates(api.workspace.settings.update_url).message


def test_every_command_in_the_block_for_openclaw_runs(api, cli):
    block = cli("snippet", "openclaw", "--project", "my shop")
    lines = re.findall(r"`agentmemory ([^`]+)`", block)
    for line in lines:
        cli(*shlex.split(line))
    assert len(lines) == 6
    assert api.get("/memories")["memories"][0]["project"] == "my shop"


def test_the_snippet_for_langchain_is_python_whatever_the_project(cli):
    code = compile(cli("snippet", "langchain", "-p", 'it\'s "$x"'), "snippet", "exec")
    assert 'it\'s "$x"' in code.co_consts
