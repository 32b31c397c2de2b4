"""Who may call: Host and Origin checks, then the secret or a token."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar, cast
from urllib.parse import parse_qsl, urlsplit
from wsgiref.types import WSGIEnvironment

from flask import Response, current_app, g, request

from agentmemory.client.transport import LOOPBACK_NAMES
from agentmemory.common.errors import ForbiddenError
from agentmemory.server.tenants import Caller, Tenants
from agentmemory.settings import Settings

View = TypeVar("View", bound=Callable[..., object])
_PUBLIC_VIEWS: set[Callable[..., object]] = set()


def public(view: View) -> View:
    """Mark a view that shows nothing stored, and so needs no secret."""
    _PUBLIC_VIEWS.add(view)
    return view


def tenants() -> Tenants:
    return cast(Tenants, current_app.extensions["tenants"])


def caller() -> Caller:
    return cast(Caller, g.caller)


def check_request() -> None:
    # Runs for every hook event, so it reads the WSGI environment and not Flask's proxies.
    environ, known = request.environ, tenants()
    _check_host(environ, known.settings)
    _check_origin(environ, known.settings)
    is_public = current_app.view_functions.get(request.endpoint or "") in _PUBLIC_VIEWS
    if not (is_public or environ["REQUEST_METHOD"] == "OPTIONS"):
        g.caller = known.authenticate(*credentials(environ))


def credentials(environ: WSGIEnvironment) -> tuple[str | None, str | None]:
    """Return the secret or token that a request carries, and the tenant it asks for."""
    query = dict(parse_qsl(text)) if (text := environ.get("QUERY_STRING")) else {}
    tenant = environ.get("HTTP_X_AGENTMEMORY_TENANT") or query.get("tenant_id")
    scheme, _, value = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() == "bearer":
        # WSGI reads headers as Latin-1, and clients send a secret as UTF-8.
        return value.strip().encode("latin-1").decode(errors="replace"), tenant
    if environ["PATH_INFO"].startswith("/stream/"):  # A browser cannot set a WebSocket's headers.
        return query.get("token") or query.get("secret"), tenant
    return None, tenant


def add_headers(response: Response) -> Response:
    response.headers["X-Content-Type-Options"] = "nosniff"
    if request.method == "GET":
        response.headers.setdefault("Cache-Control", "no-store")
    origin = request.environ.get("HTTP_ORIGIN")
    if origin and _is_listed_origin(origin, tenants().settings):
        response.headers["Access-Control-Allow-Origin"] = origin
        response.headers["Access-Control-Allow-Methods"] = "GET, POST, PATCH, DELETE"
        response.headers["Access-Control-Allow-Headers"] = request.headers.get(
            "Access-Control-Request-Headers", ""
        )
        response.vary.add("Origin")
    return response


@lru_cache(maxsize=64)
def _host_name(authority: str) -> str:
    try:
        return urlsplit(f"//{authority}").hostname or ""
    except ValueError:
        return ""


def _configured_hosts(settings: Settings) -> list[str]:
    listed = (*settings.allowed_hosts, *(settings.space_host or "").split(","))
    return [_host_name(host.strip()) for host in listed if host]


def _check_host(environ: WSGIEnvironment, settings: Settings) -> None:
    """A page can point its own domain at 127.0.0.1; the Host header gives that away."""
    name = _host_name(environ.get("HTTP_HOST", "localhost"))
    if name in LOOPBACK_NAMES or name == settings.host or "*" in settings.allowed_hosts:
        return
    if name not in _configured_hosts(settings):
        raise ForbiddenError(
            f"This server does not answer to the host {name!r}. "
            "Add it to AGENTMEMORY_ALLOWED_HOSTS if it should."
        )


def _is_listed_origin(origin: str, settings: Settings) -> bool:
    return origin.lower() in (item.rstrip("/").lower() for item in settings.allowed_origins)


def _check_origin(environ: WSGIEnvironment, settings: Settings) -> None:
    origin = environ.get("HTTP_ORIGIN")
    if origin is None or _is_listed_origin(origin, settings):
        return
    authority = origin.partition("://")[2].lower()
    # Host has passed its own check, so a page from that same host and port is ours.
    if authority == environ.get("HTTP_HOST", "").lower():
        return
    # A proxy may rewrite Host. The browser itself vouches for the first; a page cannot forge it.
    if environ.get("HTTP_SEC_FETCH_SITE") == "same-origin" and (
        _host_name(authority) in LOOPBACK_NAMES
    ):
        return
    if authority and _host_name(authority) in set(_configured_hosts(settings)) - {*LOOPBACK_NAMES}:
        return
    raise ForbiddenError(
        f"Pages from {origin} may not call this server. "
        "Add the origin to AGENTMEMORY_ALLOWED_ORIGINS if they should."
    )
