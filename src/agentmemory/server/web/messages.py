"""Reading JSON requests, and writing replies and errors."""

import json
import logging
from typing import Any

from flask import Response, request
from werkzeug.exceptions import (
    ClientDisconnected,
    HTTPException,
    RequestEntityTooLarge,
    RequestTimeout,
)

from agentmemory.common.errors import AgentMemoryError, InvalidInputError, TooLargeError
from agentmemory.common.json_values import MAX_NESTING
from agentmemory.common.redaction import redact
from agentmemory.core.operations import Reply, StreamedReply

log = logging.getLogger(__name__)

_HTTP_ADVICE = {
    404: "There is no such route. /agentmemory/openapi.json lists them.",
    405: "This route does not take that method. /agentmemory/openapi.json lists them.",
}


def whole_body() -> bytes:
    data = request.get_data(cache=False)
    if len(data) == request.max_content_length:
        request.stream.read(1)  # A chunked body is cut at the limit; reading on raises the 413.
    if len(data) < (request.content_length or 0):
        raise ClientDisconnected
    return data


def json_body() -> Any:
    """Parse the body whatever its content type; an empty one is an empty object."""
    data = whole_body()
    try:
        return json.loads(data, parse_constant=_refuse_constant) if data.strip() else {}
    except RecursionError:
        raise InvalidInputError(
            f"The JSON is nested more than {MAX_NESTING} deep; flatten it."
        ) from None
    except ValueError as error:
        raise InvalidInputError(f"The body is not valid UTF-8 JSON: {error}.") from None


def respond(reply: Reply | StreamedReply) -> Response:
    content = reply.chunks if isinstance(reply, StreamedReply) else reply.json()
    return Response(content, reply.status, content_type="application/json")


def respond_to_error(error: Exception) -> Response:
    headers, details = {}, {}
    if isinstance(error, RequestEntityTooLarge):
        error = TooLargeError(
            "The request body is too large. Send less, or raise AGENTMEMORY_MAX_BODY_MB."
        )
    if isinstance(error, ClientDisconnected):
        error = RequestTimeout("The request's body did not arrive whole. Nothing was done.")
    if isinstance(error, AgentMemoryError):
        status, code, message, details = error.status, error.code, str(error), error.details
    elif isinstance(error, HTTPException):
        status, code = error.code or 400, error.name.lower().replace(" ", "_")
        message = _HTTP_ADVICE.get(status, error.description or error.name)
        headers = {name: value for name, value in error.get_headers() if name == "Allow"}
    else:
        log.error("%s %s failed", request.method, request.path, exc_info=error)
        status, code, message = 500, "internal_error", "The server failed; its log has the cause."
    if status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    if status == 429:
        headers["Retry-After"] = "5"
    message = redact(message).encode(errors="replace").decode()
    response = respond(Reply({**details, "success": False, "error": message, "code": code}, status))
    response.headers.update(headers)
    return response


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")
