"""Runs the registry's operations as MCP tools."""

import json
from typing import Any

from pydantic import ConfigDict, Field

from agentmemory.common.errors import AgentMemoryError, InvalidInputError
from agentmemory.common.json_values import well_formed
from agentmemory.common.project_identity import EVERY_PROJECT
from agentmemory.core.budget import as_data, json_as_data
from agentmemory.core.inputs import Input, Name, QueryText, parse
from agentmemory.core.operations import Body, Reply
from agentmemory.server.mcp.default_project import DefaultProject, takes_default, with_global_notice
from agentmemory.server.mcp.finder import find_tools
from agentmemory.server.mcp.lists import OTHER_TOOLS, find_tool
from agentmemory.server.tenants import Caller


class ToolCall(Input):
    name: Name = Field(description="The tool's name.")
    arguments: Any = Field(None, description="The tool's arguments, as an object.")


class _OtherToolCall(Input):
    model_config = ConfigDict(extra="allow")

    query: QueryText | None = None
    name: Name | None = None
    arguments: Any = None


def call_tool(
    caller: Caller, name: str, arguments: object, default: DefaultProject | None = None
) -> Body:
    """Return a tool result. A failure is readable text with `isError`, for the model to act on."""
    arguments = {} if arguments is None else arguments
    try:
        if name == OTHER_TOOLS:
            reply = _find_or_run(caller, arguments, default)
        else:
            reply = _run(caller, name, arguments, default)
    except AgentMemoryError as error:
        # The Node bridge drops `isError`, so the text must say so too.
        text = as_data(f"Error: {error}")
        return {"content": [{"type": "text", "text": text}], "isError": True}
    return {"content": [{"type": "text", "text": json_as_data(reply.decode())}]}


def _run(caller: Caller, name: str, given: object, default: DefaultProject | None) -> bytes:
    operation = find_tool(name)
    if operation is None:
        raise InvalidInputError(
            f"There is no tool named {name!r}. List the tools to see their names."
        )
    if not isinstance(given, dict):
        raise InvalidInputError('Send a JSON object, such as {"field": "value"}.')
    arguments = {**operation.tool_defaults, **given}
    is_global_unasked = False
    if arguments.get("project") == EVERY_PROJECT:
        del arguments["project"]
    elif default and not arguments.get("project") and takes_default(operation):
        writes = operation.effect == "write" and not caller.read_only
        if project := default.name(caller, register=writes):
            arguments["project"] = project
        is_global_unasked = writes and not project
    reply = caller.run(operation, arguments).json()
    return with_global_notice(reply) if is_global_unasked else reply


def _find_or_run(caller: Caller, given: object, default: DefaultProject | None) -> bytes:
    request = parse(_OtherToolCall, well_formed(given))
    if request.name is None:
        return Reply(find_tools(request.query)).json()
    arguments = {} if request.arguments is None else request.arguments
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError) as error:
            raise InvalidInputError(f"arguments is not valid JSON: {error}.") from None
    if isinstance(arguments, dict):
        # Clients put their project and agent beside `name`, and models sometimes put the rest.
        beside = request.model_dump(by_alias=True, exclude={"name", "arguments"}, exclude_none=True)
        arguments = beside | arguments
    return _run(caller, request.name, arguments, default)
