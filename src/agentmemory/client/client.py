"""The Python client, for programs and agent frameworks. It talks to a running server."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from agentmemory.client.address import ServerAddress
from agentmemory.client.transport import Transport
from agentmemory.common.errors import AgentMemoryError
from agentmemory.common.home import environment

__all__ = ["AgentMemoryError", "Client", "Hit", "Memory"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory:
    id: str
    type: str
    title: str
    content: str
    project: str | None
    version: int
    created_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit:
    id: str
    # "memory", "observation", "lesson", "decision" and so on.
    kind: str
    title: str
    text: str
    # The part of the text that fits the query best.
    passage: str
    score: float
    time: datetime


class Client:
    """Calls the server at `url`. Every failure raises `AgentMemoryError`, with a stable `code`.

    Without a `url`, the address, secret and tenant come from the environment and `.env`, as they
    do for the command line. With one, they are not read: a secret goes only to its own server.
    `project` and `agent_id` apply to every call. One client may be shared between threads.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        secret: str | None = None,
        tenant: str | None = None,
        project: str | None = None,
        agent_id: str | None = None,
        timeout: float = 60,
    ) -> None:
        variables = {"AGENTMEMORY_URL": url} if url else environment()
        given = {"AGENTMEMORY_SECRET": secret, "AGENTMEMORY_TENANT": tenant}
        variables |= {name: value for name, value in given.items() if value}
        self._transport = Transport(ServerAddress.from_environment(variables), timeout)
        self._project = project
        self._agent_id = agent_id

    def remember(
        self,
        content: str,
        *,
        type: str | None = None,
        concepts: Sequence[str] = (),
        files: Sequence[str] = (),
    ) -> Memory:
        """Save a memory, by default of the type that its wording suggests.

        Saving the same text again reinforces the first.
        """
        fields = {"content": content, "type": type, "concepts": concepts, "files": files}
        return _memory(self.call("POST /remember", **fields))

    def evolve(self, memory_id: str, content: str) -> Memory:
        """Replace a memory with a corrected version, which has a new id."""
        return _memory(self.call("POST /evolve", memoryId=memory_id, newContent=content))

    def forget(self, record_id: str) -> bool:
        """Erase a record of any kind for good. Return whether there was one."""
        return bool(self.call("POST /forget", ids=[record_id])["deleted"])

    def search(self, query: str, *, limit: int = 10) -> list[Hit]:
        """Return the best records, best first."""
        return [
            Hit(
                id=hit["observation"]["id"],
                kind=hit["kind"],
                title=hit["observation"]["title"],
                text=hit["observation"]["narrative"],
                passage=hit["passage"],
                score=hit["score"],
                time=datetime.fromisoformat(hit["observation"]["timestamp"]),
            )
            for hit in self.call("POST /search", query=query, limit=limit)["results"]
        ]

    def context(self, *, budget: int | None = None) -> str:
        """Return a handover note of at most `budget` tokens, to put in a prompt."""
        return str(self.call("POST /context", budget=budget)["context"])

    def call(self, route: str, /, **fields: object) -> dict[str, Any]:
        """Call any REST route, such as "POST /debug/start", and return its JSON reply."""
        method, _, path = route.partition(" ")
        if method not in ("GET", "POST", "PATCH", "DELETE") or not path.startswith("/"):
            raise ValueError(f'A route looks like "POST /search", not {route!r}.')
        # To `forget`, a project is something to erase, so it is never implied.
        project = None if path.startswith("/forget") else self._project
        given = {"project": project, "agentId": self._agent_id, **fields}
        return self._transport.call(route, given)

    def tools(self, format: Literal["openai", "anthropic"] = "openai") -> list[dict[str, Any]]:
        """Return the server's tools as function-calling schemas."""
        if format not in ("openai", "anthropic"):
            raise ValueError(f'format must be "openai" or "anthropic", not {format!r}.')
        schemas = []
        for tool in self._transport.call("GET /mcp/tools")["tools"]:
            about = {"name": tool["name"], "description": tool["description"]}
            schemas.append(
                {**about, "input_schema": tool["inputSchema"]}
                if format == "anthropic"
                else {"type": "function", "function": {**about, "parameters": tool["inputSchema"]}}
            )
        return schemas

    def run_tool(self, name: str, arguments: Mapping[str, object] | str) -> str:
        """Run a tool call that a model made, and return the text to send back to it.

        A mistake of the model's comes back as text starting with "Error:", so that it can retry.
        """
        if isinstance(arguments, str):
            try:
                arguments = json.loads(arguments or "{}")
            except ValueError as error:
                return f"Error: the arguments are not valid JSON: {error}."
        if not isinstance(arguments, Mapping):
            return "Error: the arguments must be a JSON object."
        given = {"project": self._project, "agentId": self._agent_id}
        chosen = {key: value for key, value in arguments.items() if value is not None}
        reply = self._transport.call("POST /mcp/call", {"name": name, "arguments": given | chosen})
        return str(reply["content"][0]["text"])


def _memory(reply: Mapping[str, Any]) -> Memory:
    memory = reply["memory"]
    return Memory(
        id=memory["id"],
        type=memory["type"],
        title=memory["title"],
        content=memory["content"],
        project=memory.get("project"),
        version=memory["version"],
        created_at=datetime.fromisoformat(memory["createdAt"]),
    )
