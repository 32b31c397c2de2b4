"""MCP's Streamable HTTP transport: one stateless endpoint that answers in JSON."""

import json

from flask import Blueprint, Response, request

from agentmemory.common.errors import InvalidInputError
from agentmemory.common.project_identity import ProjectIdentity
from agentmemory.server.mcp.default_project import DefaultProject
from agentmemory.server.mcp.methods import methods_for
from agentmemory.server.mcp.protocol import TOOL_LISTS, answer
from agentmemory.server.web.access import caller
from agentmemory.server.web.messages import whole_body

blueprint = Blueprint("mcp", __name__)


@blueprint.post("/mcp")
def mcp() -> Response:
    """`?project=` sets the project for tools that are given none, and `?tools=` the list."""
    tools = request.args.get("tools")
    if tools and tools not in TOOL_LISTS:
        raise InvalidInputError(f"tools must be one of {', '.join(TOOL_LISTS)}.")
    identity = None
    if name := request.args.get("project"):
        identity = ProjectIdentity(name, request.args.get("root"), request.args.get("remote"))
    default = DefaultProject(identity, request.args.get("hooksOf"))
    headers = {name.lower(): value for name, value in request.headers.items()}
    reply = answer(whole_body(), headers, methods_for(caller(), default, tools))
    if reply.body is None:
        return Response(status=reply.status)
    return Response(json.dumps(reply.body), reply.status, content_type="application/json")
