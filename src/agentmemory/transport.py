"""JSON over HTTP to a running server, for the CLI and the Python client."""

import json
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterable, Mapping
from http.client import HTTPException, HTTPResponse
from typing import Any, cast

from agentmemory.agents.connection import ServerDownError
from agentmemory.errors import AgentMemoryError, UnavailableError

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Following one would hand the secret to wherever it points."""

    def redirect_request(self, *args: object, **kwargs: object) -> None:
        return None


def is_loopback_url(url: str) -> bool:
    return urllib.parse.urlsplit(url).hostname in _LOOPBACK_NAMES


class Transport:
    def __init__(
        self,
        url: str,
        *,
        secret: str | None = None,
        tenant: str | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = 600,
    ) -> None:
        self.url = url.rstrip("/")
        self._timeout = timeout
        self._headers = {"Content-Type": "application/json", **(headers or {})}
        if secret:
            self._headers["Authorization"] = f"Bearer {secret}".encode().decode("latin-1")
        if tenant:
            self._headers["X-AgentMemory-Tenant"] = urllib.parse.quote(tenant)
        proxies = urllib.request.ProxyHandler({} if is_loopback_url(url) else None)
        self._opener = urllib.request.build_opener(proxies, _NoRedirects)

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
        request = urllib.request.Request(
            f"{self.url}/agentmemory{path}", data, self._headers, method=method
        )
        try:
            return cast(HTTPResponse, self._opener.open(request, timeout=self._timeout))
        except urllib.error.HTTPError as error:
            with error:
                raise self._refusal(error) from None
        except (OSError, HTTPException) as error:
            reason = getattr(error, "reason", error)
            kind = (
                ServerDownError if isinstance(reason, ConnectionRefusedError) else UnavailableError
            )
            raise kind(
                f"The server at {self.url} did not answer ({reason}). "
                "Start it with `agentmemory serve`, or check AGENTMEMORY_URL."
            ) from error

    def _refusal(self, response: urllib.error.HTTPError) -> AgentMemoryError:
        try:
            details = dict(json.load(response))
        except (ValueError, TypeError):
            details = {}
        message = details.pop("error", f"{self.url} answered {response.code} {response.reason}.")
        if response.code == 401:
            message = f"{self.url} refused the secret. Set AGENTMEMORY_SECRET to the server's."
        kinds = {kind.code: kind for kind in AgentMemoryError.__subclasses__()}
        error = kinds.get(details.get("code", ""), AgentMemoryError)(message)
        error.details = details
        return error
