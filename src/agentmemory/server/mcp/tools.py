"""The registry's operations as MCP tools."""

from typing import Any, get_args

from pydantic import Field

from agentmemory.common.errors import AgentMemoryError
from agentmemory.common.project_identity import EVERY_PROJECT
from agentmemory.core.inputs import Input, Name
from agentmemory.core.operations import OPERATIONS, Body, Operation, ToolList
from agentmemory.core.schemas import input_schema
from agentmemory.server.tenants import Caller

# Bounds far above real use tell a model nothing, and every session pays for their tokens.
_NOISE = ("maxLength", "minLength", "maxItems")


class ToolCall(Input):
    name: Name = Field(description="The tool's name.")
    arguments: Any = Field(None, description="The tool's arguments, as an object.")


def find_tool(name: str) -> Operation | None:
    return next((each for each in OPERATIONS.values() if name in each.tools), None)


def list_tools(tool_list: ToolList) -> list[Body]:
    sizes = get_args(ToolList)
    return [
        _describe(operation, name)
        for operation in OPERATIONS.values()
        if sizes.index(operation.tool_list) <= sizes.index(tool_list)
        for name in (operation.tools[:1] if tool_list == "core" else operation.tools)
    ]


def call_tool(caller: Caller, name: str, arguments: object) -> Body:
    """Return a tool result. A failure is readable text with `isError`, for the model to act on."""
    operation = find_tool(name)
    if operation is None:
        return _failure(f"There is no tool named {name!r}. List the tools to see their names.")
    if arguments is None or isinstance(arguments, dict):
        arguments = {**operation.tool_defaults, **(arguments or {})}
        if arguments.get("project") == EVERY_PROJECT:
            del arguments["project"]
    try:
        text = caller.run(operation, arguments).json().decode()
    except AgentMemoryError as error:
        return _failure(str(error))
    return {"content": [{"type": "text", "text": text}]}


def _failure(message: str) -> Body:
    # The Node bridge drops `isError`, so the text must say so too.
    return {"content": [{"type": "text", "text": f"Error: {message}"}], "isError": True}


def _describe(operation: Operation, name: str) -> Body:
    schema = input_schema(operation.input)
    properties: dict[str, Any] = {
        field: {key: value for key, value in details.items() if key not in _NOISE}
        for field, details in schema["properties"].items()
    }
    for field, default in operation.tool_defaults.items():
        properties[field]["default"] = default
    description = operation.description
    if name != operation.tools[0]:
        description = f"Another name for {operation.tools[0]}. {description}"
    return {
        "name": name,
        "description": description,
        "inputSchema": {**schema, "properties": properties},
        "annotations": {
            "readOnlyHint": operation.effect == "read",
            "destructiveHint": operation.effect == "delete",
            "idempotentHint": operation.effect != "write",
            "openWorldHint": False,
        },
    }
