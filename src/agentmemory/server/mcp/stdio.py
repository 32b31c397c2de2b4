"""MCP over stdio: passes each line to the server's `/mcp`, and never opens a store of its own."""

import json
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import Queue
from typing import BinaryIO, NoReturn
from urllib.parse import urlencode

from agentmemory.agents import autostart
from agentmemory.client.address import Reply, ServerAddress, ServerDownError
from agentmemory.common.errors import AgentMemoryError, UnavailableError
from agentmemory.common.project_identity import ProjectIdentity, find_checkout
from agentmemory.server.mcp.protocol import Json, Methods, answer, is_response, routing_headers
from agentmemory.server.mcp.roots import project_of_roots

_CALL_SECONDS = 300
_START_SECONDS = 20
_ANSWER_SECONDS = 2
# Hosts allow little time for the opening, and these can be answered without the server.
_OPENING_SECONDS = 4
_NEEDS_SERVER = ("tools/call", "resources/read", "prompts/get")
_LISTINGS = ("tools/list", "prompts/list", "resources/list", "resources/templates/list")


class _Client:
    """The agent at the other end of stdin and stdout."""

    def __init__(self, source: BinaryIO, sink: BinaryIO) -> None:
        self._source, self._sink = source, sink
        # Lines that came while we waited for an answer. An empty one is the end of stdin.
        self._lines: Queue[bytes] = Queue()
        self._listener: threading.Thread | None = None
        self._asked = 0

    def read(self) -> bytes:
        while self._listener and self._listener.is_alive() and self._lines.empty():
            self._listener.join(0.05)
        return self._source.readline() if self._lines.empty() else self._lines.get()

    def send(self, message: object) -> None:
        self._sink.write(json.dumps(message).encode() + b"\n")
        self._sink.flush()

    def ask(self, method: str) -> object:
        """The result of a request of ours, or None if the client refuses it or takes too long."""
        if self._listener and self._listener.is_alive():
            return None  # It still owes the last answer.
        self._asked += 1
        self.send({"jsonrpc": "2.0", "id": f"agentmemory-{self._asked}", "method": method})
        results: list[object] = []
        # In a thread, since Windows cannot wait on a pipe with a time limit.
        self._listener = threading.Thread(target=self._listen, args=(results,), daemon=True)
        self._listener.start()
        self._listener.join(_ANSWER_SECONDS)
        return results[0] if results else None

    def _listen(self, results: list[object]) -> None:
        for line in self._source:
            with suppress(ValueError, RecursionError):  # Refused when its turn comes.
                message = json.loads(line)
                if isinstance(message, dict) and is_response(message):
                    results.append(message.get("result"))
                    return
            self._lines.put(line)
        self._lines.put(b"")


class Bridge:
    """With no `project`, tools use that of the client's roots if `ask_roots`, and failing that,
    that of the latest hook event of the agent named by `hooks_of`."""

    def __init__(
        self,
        environment: Mapping[str, str],
        project: ProjectIdentity | None,
        *,
        tools: str | None = None,
        ask_roots: bool = False,
        hooks_of: str | None = None,
        folder: Path | None = None,
    ) -> None:
        self._folder = folder
        self._environment, self._project = environment, project
        self._tools, self._hooks_of = tools, hooks_of
        self._wants_roots = ask_roots and project is None
        self._has_roots = False

    def serve(self, source: BinaryIO, sink: BinaryIO) -> None:
        """Answer in order, until the host closes stdin."""
        client = _Client(source, sink)
        for line in iter(client.read, b""):
            if line.strip() and (reply := self._reply_to(line, client)) is not None:
                client.send(reply)

    @property
    def _path(self) -> str:
        fields = dict(zip(("project", "root", "remote"), self._project or (), strict=False))
        fields |= {"tools": self._tools, "hooksOf": self._hooks_of}
        query = urlencode({key: value for key, value in fields.items() if value}, errors="replace")
        return f"/mcp?{query}" if query else "/mcp"

    def _follow_roots(self, message: object, client: _Client) -> None:
        match message:
            case {"method": "initialize", "params": {"capabilities": {"roots": dict()}}}:
                self._has_roots = True
            # Asked each time, since one server outlives the folders that an editor opens.
            case {"method": "tools/call" | "prompts/get"} if self._has_roots:
                self._project = project_of_roots(client.ask("roots/list"))

    def _name_branch(self, message: object) -> None:
        """Only this side knows which worktree a save comes from."""
        match message:
            case {"params": {"name": "memory_save", "arguments": dict(given)}} if self._folder:
                checkout = None if given.get("project") else find_checkout(str(self._folder))
                if checkout and checkout.branch:
                    given.setdefault("branch", checkout.branch)

    def _reply_to(self, line: bytes, client: _Client) -> object:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return answer(line, {}, {}).body
        if isinstance(message, dict) and "id" not in message:
            # The server keeps no state that a notice could change.
            return answer(line, {}, {}).body
        if self._wants_roots:
            self._follow_roots(message, client)
        self._name_branch(message)
        headers = routing_headers(message)
        can_wait = not isinstance(message, dict) or message.get("method") in _NEEDS_SERVER
        try:
            return _message_of(self._post(message, headers, can_wait=can_wait))
        except AgentMemoryError as error:
            return self._reply_alone(line, headers, str(error))

    def _post(self, message: object, headers: Mapping[str, str], *, can_wait: bool) -> Reply:
        give_up = time.monotonic() + (_START_SECONDS if can_wait else 0)
        while True:
            # Looked up each time: the server may have restarted on another port.
            address = ServerAddress.from_environment(self._environment)
            try:
                timeout = _CALL_SECONDS if can_wait else _OPENING_SECONDS
                return address.post(self._path, message, timeout, headers)
            except ServerDownError:
                is_starting = autostart.start_server(self._environment, address)
                if not is_starting or time.monotonic() >= give_up:
                    raise
                time.sleep(0.2)

    def _reply_alone(self, line: bytes, headers: Mapping[str, str], problem: str) -> object:
        """Hosts ask for the tools once. So they get them even now, and calls say what is wrong."""

        def refuse(_params: Json) -> NoReturn:
            raise UnavailableError(problem)

        methods: Methods = {
            **{name: partial(self._list_alone, name) for name in _LISTINGS},
            "tools/call": lambda _: {
                "content": [{"type": "text", "text": f"Error: {problem}"}],
                "isError": True,
            },
            "resources/read": refuse,
            "prompts/get": refuse,
        }
        return answer(line, headers, methods).body

    def _list_alone(self, method: str, params: Json) -> Json:
        # Slow to import, and needed only while the server is away.
        from agentmemory.server.features import load_features
        from agentmemory.server.mcp.methods import listings
        from agentmemory.settings import load_settings

        load_features()
        return listings(self._tools or load_settings(self._environment).tools)[method](params)


def serve_nothing(source: BinaryIO, sink: BinaryIO) -> None:
    """Answer as a server with no tools or instructions. One that exited would show as failed."""
    client = _Client(source, sink)
    for line in filter(bytes.strip, source):
        body = answer(line, {}, {}).body
        if isinstance(body, dict) and "instructions" in body.get("result", {}):
            del body["result"]["instructions"]
            body["result"]["capabilities"] = {}
        if body is not None:
            client.send(body)


def _message_of(reply: Reply) -> object:
    if reply.status == 202:
        return None
    if reply.status == 401:
        raise UnavailableError("The server refused the secret. Set AGENTMEMORY_SECRET to its own.")
    try:
        message = json.loads(reply.body)
    except ValueError:
        message = None
    if isinstance(message, list) or (isinstance(message, dict) and "jsonrpc" in message):
        return message
    raise UnavailableError(f"The server did not answer in MCP. {reply.problem()}")
