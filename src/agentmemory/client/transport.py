"""JSON over HTTP to a running server, for the CLI and the Python client."""

import json
import urllib.parse
from collections.abc import Iterable, Mapping
from http.client import HTTPException, HTTPResponse
from typing import Any, cast

from agentmemory.client.address import ServerAddress
from agentmemory.common.errors import AgentMemoryError, UnavailableError

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def is_loopback_url(url: str) -> bool:
    return urllib.parse.urlsplit(url).hostname in LOOPBACK_NAMES


class Transport:
    def __init__(self, address: ServerAddress, timeout: float = 600) -> None:
        self.url = address.url
        self._address = address
        self._timeout = timeout

    def call(self, route: str, fields: Mapping[str, object] | None = None) -> dict[str, Any]:
        """Call a route such as "POST /search". A refusal raises the server's own error."""
        with self.open(route, fields) as response:
            try:
                return cast(dict[str, Any], json.load(response))
            except (OSError, HTTPException, ValueError) as error:
                raise UnavailableError(f"{self.url} sent no readable JSON: {error}.") from error

    def open(
        self,
        route: str,
        fields: Mapping[str, object] | None = None,
        body: Iterable[bytes] | None = None,
    ) -> HTTPResponse:
        """Return the unread reply. With a streamed `body`, the fields go in the query string."""
        method, path = route.split()
        given = {name: value for name, value in (fields or {}).items() if value is not None}
        data: Iterable[bytes] | bytes | None = body
        if method == "GET" or body is not None:
            path += "?" + urllib.parse.urlencode(given, doseq=True, errors="replace")
        else:
            data = json.dumps(given).encode()
        try:
            response = self._address.open(
                method, f"/agentmemory{path}", data, self._address.headers, self._timeout
            )
        except (OSError, HTTPException) as error:
            reason = getattr(error, "reason", error)
            if isinstance(reason, ConnectionRefusedError):
                raise self._address.down() from error
            raise UnavailableError(
                f"The server at {self.url} did not answer ({reason}). Check AGENTMEMORY_URL."
            ) from error
        if response.status >= 300:
            with response:
                raise self._refusal(response)
        return response

    def _refusal(self, response: HTTPResponse) -> AgentMemoryError:
        try:
            details = dict(json.load(response))
        except (OSError, HTTPException, ValueError, TypeError):
            details = {}
        message = details.pop("error", None) or (
            f"{self.url} answered {response.status} {response.reason}. "
            "Check that AGENTMEMORY_URL names an agentmemory server."
        )
        if response.status == 401:
            message = f"{self.url} refused the secret. Set AGENTMEMORY_SECRET to the server's."
        kinds = {kind.code: kind for kind in AgentMemoryError.__subclasses__()}
        error = kinds.get(details.get("code", ""), AgentMemoryError)(message)
        error.details = details
        return error
