"""One way to call the REST API, in this process or over a socket."""

import json
import os
from datetime import UTC, datetime, timedelta

import httpx2

from agentmemory.common.clock import to_iso
from agentmemory.core.jobs import Worker
from agentmemory.server.tenants import Tenants
from agentmemory.server.web.app import create_app
from agentmemory.settings import load_settings


class Api:
    """Each verb asserts the status (any 2xx, or `expect`) and returns the JSON body."""

    http: httpx2.Client
    _events_sent = 0

    def send(self, method, path, fields, expect=None, headers=None):
        where = {"params": fields} if method == "GET" else {"json": fields}
        response = self.http.request(method, f"/agentmemory{path}", headers=headers, **where)
        wanted = response.status_code == expect if expect else response.is_success
        assert wanted, f"{method} {path}: {response.status_code} {response.text}"
        return response.json()

    def get(self, path, /, *, expect=None, headers=None, **fields):
        return self.send("GET", path, fields, expect, headers)

    def post(self, path, /, *, expect=None, headers=None, **fields):
        return self.send("POST", path, fields, expect, headers)

    def patch(self, path, /, *, expect=None, headers=None, **fields):
        return self.send("PATCH", path, fields, expect, headers)

    def delete(self, path, /, *, expect=None, headers=None, **fields):
        return self.send("DELETE", path, fields, expect, headers)

    def tool(self, name, /, **arguments):
        """Call an MCP tool that must succeed, and return its parsed text."""
        result = self.post("/mcp/call", name=name, arguments=arguments)
        assert not result.get("isError"), result
        return json.loads(result["content"][0]["text"])

    def remember(self, content, **fields):
        return self.post("/remember", content=content, **fields)["memory"]

    def observe(self, data, hook="post_tool_use", session="s1", project="shop", **fields):
        """Send one event, a millisecond after the last so that no two are the same."""
        self._events_sent += 1
        moment = self.now() + timedelta(milliseconds=self._events_sent)
        event = {"cwd": f"/code/{project}", "timestamp": to_iso(moment), **fields}
        return self.post(
            "/observe", hookType=hook, sessionId=session, project=project, data=data, **event
        )

    def run_command(self, command, output="", **fields):
        data = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_output": output}
        return self.observe(data, **fields)

    def search(self, query, **fields):
        """Return the hits, each as an observation."""
        return [
            hit["observation"] for hit in self.post("/search", query=query, **fields)["results"]
        ]

    def now(self):
        return datetime.now(UTC)


def bearer(secret):
    return {"Authorization": f"Bearer {secret}".encode()} if secret else {}


class InProcessApi(Api):
    """The real app and store with no threads: time moves by `advance`, and jobs by `run_jobs`."""

    def __init__(self, home, variables):
        self.home = home
        self.time = datetime(2026, 3, 2, 9, tzinfo=UTC)
        given = {name: str(value) for name, value in variables.items()}
        settings = load_settings({**os.environ, "AGENTMEMORY_HOME": str(home), **given})
        self.tenants = Tenants(settings, self.now)
        self.workspace = self.tenants.default
        self.workspace.service(Worker).recover()
        self.app = create_app(self.tenants)
        self.http = httpx2.Client(
            transport=httpx2.WSGITransport(self.app),
            base_url="http://localhost:3111",
            headers=bearer(given.get("AGENTMEMORY_SECRET")),
        )

    def now(self):
        return self.time

    def advance(self, **duration):
        self.time += timedelta(**duration)

    def run_jobs(self):
        """Run every job that is due, until none is left."""
        for workspace in list(self.tenants.open.values()):
            while workspace.service(Worker).run_due("main", "embedding", "llm"):
                pass

    def close(self):
        self.http.close()
        self.tenants.close()
