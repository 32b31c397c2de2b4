"""MCP over stdio: passes each line to the server's `/mcp`, and never opens a store of its own."""

import json
import time
from collections.abc import Mapping
from functools import partial
from typing import BinaryIO, NoReturn
from urllib.parse import urlencode

from agentmemory.agents import autostart
from agentmemory.client.address import Reply, ServerAddress, ServerDownError
from agentmemory.common.errors import AgentMemoryError, UnavailableError
from agentmemory.common.project_identity import ProjectIdentity
from agentmemory.server.mcp.protocol import Json, Methods, answer, routing_headers

_CALL_SECONDS = 300
_START_SECONDS = 20
# Hosts allow little time for the opening, and these can be answered without the server.
_OPENING_SECONDS = 4
_NEEDS_SERVER = ("tools/call", "resources/read", "prompts/get")
_LISTINGS = ("tools/list", "prompts/list", "resources/list", "resources/templates/list")


class Bridge:
    def __init__(self, environment: Mapping[str, str], project: ProjectIdentity | None) -> None:
        self._environment = environment
        fields = zip(("project", "root", "remote"), project or (), strict=False)
        query = urlencode({name: value for name, value in fields if value}, errors="replace")
        self._path = f"/mcp?{query}" if query else "/mcp"

    def serve(self, source: BinaryIO, sink: BinaryIO) -> None:
        """Answer in order, until the host closes stdin."""
        for line in source:
            if line.strip() and (reply := self._reply_to(line)) is not None:
                sink.write(json.dumps(reply).encode() + b"\n")
                sink.flush()

    def _reply_to(self, line: bytes) -> object:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return answer(line, {}, {}).body
        if isinstance(message, dict) and "id" not in message:
            # The server keeps no state that a notice could change.
            return answer(line, {}, {}).body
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
        return listings(load_settings(self._environment).tools)[method](params)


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
