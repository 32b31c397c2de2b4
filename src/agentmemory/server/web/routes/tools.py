"""MCP tools over plain REST, as the Node bridge calls them."""

from flask import Blueprint, Response

from agentmemory.common.json_values import well_formed
from agentmemory.core.inputs import parse
from agentmemory.core.operations import Reply
from agentmemory.server.mcp.lists import list_tools
from agentmemory.server.mcp.tools import ToolCall, call_tool
from agentmemory.server.web.access import caller, tenants
from agentmemory.server.web.messages import json_body, respond

blueprint = Blueprint("tools", __name__, url_prefix="/agentmemory/mcp")


@blueprint.get("/tools")
def tools() -> Response:
    return respond(Reply({"tools": list_tools(tenants().settings.tools)}))


@blueprint.post("/tools")
@blueprint.post("/call")
def call() -> Response:
    request = parse(ToolCall, well_formed(json_body()))
    return respond(Reply(call_tool(caller(), request.name, request.arguments)))
