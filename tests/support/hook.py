"""Runs the real hook program, and stands in for servers that misbehave."""

import json
import os
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from agentmemory.agents import questions
from agentmemory.agents.hook import body_of
from agentmemory.agents.hosts.claude_code import hook as claude_code
from agentmemory.agents.setup.programs import Programs
from agentmemory.agents.translation import Invocation
from agentmemory.common.clock import to_iso

HOOK = Programs.of_this_installation().hook
RELAY = Programs.of_this_installation().relay


def user_environment(home, url, **variables):
    """A user's environment in which every folder is under `home` and the server is at `url`."""
    names = ("PATH", "SYSTEMROOT", "AGENTMEMORY_HOOK_TIMEOUT")
    kept = {name: os.environ[name] for name in names if name in os.environ}
    folders = {"HOME": str(home), "USERPROFILE": str(home), "APPDATA": str(home / "AppData")}
    return kept | folders | {"AGENTMEMORY_URL": url} | variables


def run_hook(agent, payload, environment):
    data = (
        payload if isinstance(payload, bytes) else json.dumps(payload, ensure_ascii=False).encode()
    )
    result = subprocess.run(
        [*HOOK, agent], input=data, env=environment, capture_output=True, timeout=60, check=False
    )
    assert result.returncode == 0
    return json.loads(result.stdout) if result.stdout else None


def run_relay(agent, payload, environment, command=RELAY):
    """Return what it printed, and the modules that it imported."""
    result = subprocess.run(
        [command[0], "-X", "importtime", *command[1:], agent],
        input=payload if isinstance(payload, bytes) else json.dumps(payload).encode(),
        env=environment,
        capture_output=True,
        timeout=120,
        check=True,
    )
    modules = {line.rpartition("|")[2].strip() for line in result.stderr.decode().splitlines()}
    return Relayed([json.loads(line) for line in result.stdout.splitlines()], modules)


class Relayed(NamedTuple):
    printed: list
    modules: set

    @property
    def fell_back(self):
        return "agentmemory.agents.delivery" in self.modules


def build_event(host, name, payload, settings):
    invocation = Invocation(host, name, payload, time.time_ns() // 1_000_000)
    return body_of(invocation, invocation.event(), settings)


def claude_event(name, cwd, session="s1", **fields):
    return {"session_id": session, "cwd": str(cwd), "hook_event_name": name, **fields}


def bash_event(cwd, command, output="", session="s1", failed=False):
    call = {
        "tool_name": "Bash",
        "tool_input": {"command": command},
        "tool_use_id": f"toolu_{os.urandom(6).hex()}",
    }
    if failed:
        return claude_event("PostToolUseFailure", cwd, session, **call, error=output)
    return claude_event(
        "PostToolUse", cwd, session, **call, tool_response={"stdout": output, "interrupted": False}
    )


@contextmanager
def closed_port():
    """The address of a port that is ours, and on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


class RecordingServer(ThreadingHTTPServer):
    """Keeps each request, and answers with `status` and `body`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.events, self.headers = [], []
        self.status, self.body = 200, b'{"context": ""}'
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.events.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.headers.append(self.headers)
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *arguments):
        pass


class AgentSession:
    """A Claude Code session against an in-process API, through the hook's own translation."""

    def __init__(self, api, folder, session="s1", **settings):
        self.api, self.folder, self.session, self.settings = api, folder, session, settings

    def send(self, payload, **overrides):
        """Return what the agent is told."""
        self.api.advance(seconds=1)
        event = build_event(claude_code.HOST, payload["hook_event_name"], payload, self.settings)
        event |= {"timestamp": to_iso(self.api.now()), **overrides}
        route = "/hook/ask" if event["hookType"] in questions.HOOK_TYPES else "/hook"
        return self.api.post(route, **event)["context"]

    def start(self, source="startup", **overrides):
        event = claude_event("SessionStart", self.folder, self.session, source=source)
        return self.send(event, **overrides)

    def prompt(self, text):
        return self.send(claude_event("UserPromptSubmit", self.folder, self.session, prompt=text))

    def run(self, command, output="", failed=False):
        return self.send(bash_event(self.folder, command, output, self.session, failed))

    def tries(self, tool, subagent=None, **given):
        """Return the reason for which the call is stopped, if it is."""
        call = {"tool_name": tool, "tool_input": given, "agent_id": subagent}
        return self.send(claude_event("PreToolUse", self.folder, self.session, **call))

    def uses(self, tool, subagent=None, **given):
        call = {"tool_name": tool, "tool_input": given, "tool_response": "", "agent_id": subagent}
        return self.send(claude_event("PostToolUse", self.folder, self.session, **call))

    def delegates(self, subagent):
        agent = {"agent_id": subagent, "agent_type": "general-purpose"}
        return self.send(claude_event("SubagentStart", self.folder, self.session, **agent))

    def end(self):
        self.send(claude_event("SessionEnd", self.folder, self.session))
        self.api.run_jobs()
