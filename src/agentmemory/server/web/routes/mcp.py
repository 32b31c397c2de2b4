"""MCP's Streamable HTTP transport: one stateless endpoint that answers in JSON."""

import json

from flask import Blueprint, Response, request

from agentmemory.common.project_identity import ProjectIdentity
from agentmemory.server.mcp.methods import methods_for
from agentmemory.server.mcp.protocol import answer
from agentmemory.server.web.access import caller

blueprint = Blueprint("mcp", __name__)


@blueprint.post("/mcp")
def mcp() -> Response:
    """`?project=` sets the project for tools that are given none."""
    default_project = None
    if name := request.args.get("project"):
        default_project = ProjectIdentity(
            name, request.args.get("root"), request.args.get("remote")
        )
    headers = {name.lower(): value for name, value in request.headers.items()}
    reply = answer(request.get_data(), headers, methods_for(caller(), default_project))
    if reply.body is None:
        return Response(status=reply.status)
    return Response(json.dumps(reply.body), reply.status, content_type="application/json")
