"""How a client reaches the server. Standard library only, and quick to import."""

import json
import re
import socket
import time
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from agentmemory.common.errors import SettingsError, UnavailableError
from agentmemory.common.home import (
    DEFAULT_TENANT,
    DEFAULT_URL,
    HEADER_LINE,
    data_home,
    read_env_file,
    running_server_url,
)

if TYPE_CHECKING:
    from http.client import HTTPResponse


_URL = r"(?i)(https?)://(\[[0-9a-f:]+\]|[\w.-]+)(?::(\d{1,5}))?(/[!-~]*)?"
_LOOPBACK = {"localhost": ("127.0.0.1", "::1"), "127.0.0.1": ("127.0.0.1",), "[::1]": ("::1",)}
# Windows retries a refused connection for two seconds; a live local server accepts at once.
_LOCAL_CONNECT_SECONDS = 0.25


class ServerDownError(UnavailableError):
    """Nothing accepted the connection, so the request was certainly not carried out."""


class Reply(NamedTuple):
    status: int
    body: bytes

    def problem(self) -> str:
        """The server's own words for a refusal, where it gave any."""
        try:
            return f"HTTP {self.status}: {json.loads(self.body)['error']}"
        except (ValueError, KeyError, TypeError):
            return f"HTTP {self.status}"


class ServerAddress(NamedTuple):
    url: str
    secure: bool
    host: str
    port: int
    prefix: str
    tenant: str
    headers: Mapping[str, str]

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        url = (environment.get("AGENTMEMORY_URL") or _local_url(environment)).strip().rstrip("/")
        parts = re.fullmatch(_URL, url)
        if not parts or int(parts[3] or 0) > 65535:
            raise SettingsError(f"AGENTMEMORY_URL must look like {DEFAULT_URL}.")
        secure = parts[1].lower() == "https"
        port = int(parts[3] or (443 if secure else 80))
        tenant = environment.get("AGENTMEMORY_TENANT", DEFAULT_TENANT).strip()
        if not (tenant.isascii() and tenant.replace("-", "").replace("_", "").isalnum()):
            raise SettingsError(
                "A tenant's name (AGENTMEMORY_TENANT) takes letters, digits, - and _."
            )
        headers = _headers(environment)
        # With none named, a token decides the tenant.
        if "AGENTMEMORY_TENANT" in environment:
            headers["X-AgentMemory-Tenant"] = tenant
        return cls(url, secure, parts[2].lower(), port, parts[4] or "", tenant, headers)

    @property
    def is_local(self) -> bool:
        return self.host in _LOOPBACK and not self.secure

    def down(self) -> ServerDownError:
        advice = "Start one with `agentmemory serve`" if self.is_local else "Check AGENTMEMORY_URL"
        return ServerDownError(f"No server is running at {self.url}. {advice}.")

    def post(
        self, path: str, body: Any, timeout: float, headers: Mapping[str, str] | None = None
    ) -> Reply:
        """Send JSON. Any HTTP answer is a `Reply`; no answer is an `UnavailableError`."""
        data = json.dumps(body).encode()
        sent = {**self.headers, **(headers or {})}
        try:
            if self.is_local:
                return self._post_locally(self.prefix + path, data, sent, timeout)
            return self._post_remotely(path, data, sent, timeout)
        except OSError as error:
            raise UnavailableError(f"The server at {self.url} did not answer ({error}).") from error

    def open(
        self,
        method: str,
        path: str,
        data: bytes | Iterable[bytes] | None,
        headers: Mapping[str, str],
        timeout: float,
    ) -> "HTTPResponse":
        """Return the unread answer, whatever its status. Raises what `urllib` raises."""
        import urllib.request

        # No redirect handler: following one would hand the secret to another host.
        opener = urllib.request.OpenerDirector()
        if self.host not in _LOOPBACK:
            opener.add_handler(urllib.request.ProxyHandler())
        opener.add_handler(urllib.request.HTTPHandler())
        opener.add_handler(urllib.request.HTTPSHandler())
        # `http.client` writes headers as Latin-1, and the server reads them as UTF-8.
        sent = {name: value.encode().decode("latin-1") for name, value in headers.items()}
        request = urllib.request.Request(self.url + path, data, sent, method=method)
        response: HTTPResponse = opener.open(request, timeout=timeout)
        return response

    def _post_locally(
        self, path: str, data: bytes, headers: Mapping[str, str], timeout: float
    ) -> Reply:
        """HTTP/1.0 on a bare socket, since importing `http.client` doubles the hook's time."""
        deadline = time.monotonic() + timeout
        fields = {"Host": f"{self.host}:{self.port}", "Content-Length": len(data), **headers}
        lines = [f"POST {path} HTTP/1.0", *(f"{name}: {value}" for name, value in fields.items())]
        received = bytearray()
        with self._connect_locally() as link:
            link.settimeout(timeout)
            link.sendall("\r\n".join([*lines, "", ""]).encode() + data)
            while chunk := link.recv(65536):
                received += chunk
                if (remaining := deadline - time.monotonic()) <= 0:
                    raise TimeoutError("timed out")
                link.settimeout(remaining)
        head, _, body = bytes(received).partition(b"\r\n\r\n")
        status = re.match(rb"HTTP/1\.[01] (\d{3})", head)
        if not status:
            raise ConnectionError("the reply was not HTTP")
        return Reply(int(status[1]), body)

    def _connect_locally(self) -> socket.socket:
        for address in _LOOPBACK[self.host]:
            try:
                # An address in bytes spares the import of the IDNA codec.
                target: Any = (address.encode(), self.port)
                return socket.create_connection(target, _LOCAL_CONNECT_SECONDS)
            except OSError:
                continue
        raise self.down()

    def _post_remotely(
        self, path: str, data: bytes, headers: Mapping[str, str], timeout: float
    ) -> Reply:
        from http.client import HTTPException

        try:
            with self.open("POST", path, data, headers, timeout) as response:
                return Reply(response.status, response.read())
        except HTTPException as error:
            raise ConnectionError("the reply was not HTTP") from error


def _local_url(environment: Mapping[str, str]) -> str:
    """Where this data folder's server is running, or else where it would."""
    home = data_home(environment)
    # In an agent's own environment, PORT belongs to the application being built.
    # Whoever made `environment` has already refused or noted the file's faults.
    port = environment.get("III_REST_PORT") or read_env_file(home / ".env", []).get("PORT")
    configured = f"http://localhost:{port.strip()}" if port else DEFAULT_URL
    return running_server_url(home) or configured


def _headers(environment: Mapping[str, str]) -> dict[str, str]:
    headers = {"Content-Type": "application/json"}
    if secret := environment.get("AGENTMEMORY_SECRET", "").strip():
        if not secret.isprintable():
            raise SettingsError("AGENTMEMORY_SECRET must be one line of printable characters.")
        headers["Authorization"] = f"Bearer {secret}"
    if extra := environment.get("AGENTMEMORY_EXTRA_HEADER", "").strip():
        header = re.fullmatch(HEADER_LINE, extra)
        if not header:
            raise SettingsError("AGENTMEMORY_EXTRA_HEADER must look like `Name: value`.")
        headers[header[1]] = header[2]
    return headers
