"""Which tools each list shows, and how they are described to a model."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from agentmemory.core.operations import OPERATIONS, Body, Operation
from agentmemory.core.schemas import input_schema

_NESTED = ("core", "standard", "all")
OTHER_TOOLS = "memory_tools"
# Some agents send every listed schema with every request, so `lean` has only the everyday tools,
# with only their everyday arguments. The others still work, and OTHER_TOOLS shows them.
LEAN: Mapping[str, tuple[str, ...]] = {
    "memory_recall": ("query", "project", "limit", "type", "files"),
    "memory_smart_search": ("query", "expandIds", "project"),
    "memory_context": ("project",),
    "memory_save": ("content", "type", "tier", "concepts", "files", "project"),
    "memory_evolve": ("memoryId", "newContent"),
    "memory_forget": ("ids", "sessionId", "dryRun"),
}
_OTHER_TOOLS_LISTING = {
    "name": OTHER_TOOLS,
    "description": (
        "Find and call the other memory tools: sessions, timelines, file and commit history, "
        "lessons, facts, pinned notes, to-do actions, handoffs, decisions and more. Use it with "
        "`query` to find a tool and its arguments, then with `name` and `arguments` to call it. "
        "With no input it names them all."
    ),
    "inputSchema": {
        "type": "object",
        "properties": {
            "query": {"type": "string", "description": "What you want to do, or a tool's name."},
            "name": {"type": "string", "description": "The tool to call."},
            # Text, since Gemini refuses an object whose properties are not spelled out.
            "arguments": {"type": "string", "description": "Its arguments, as a JSON object."},
        },
    },
    # It can reach any tool, so it claims the worst of them, and no host approves it as a read.
    "annotations": {
        "readOnlyHint": False,
        "destructiveHint": True,
        "idempotentHint": False,
        "openWorldHint": False,
    },
}
# Gemini answers 400 to keywords beyond its subset of JSON Schema, and bounds on length tell a model
# nothing. The server checks every rule, listed or not.
_KEYWORDS = ("type", "description", "default", "enum", "required", "minimum", "maximum", "pattern")


class Tool(NamedTuple):
    name: str
    operation: Operation


def find_tool(name: str) -> Operation | None:
    return next((each for each in OPERATIONS.values() if name in each.tools), None)


def list_tools(list_name: str) -> list[Body]:
    """The tools of a list, as `tools/list` gives them."""
    if list_name != "lean":
        return [describe(tool) for tool in _tools_of(list_name)]
    return [*(describe(tool, LEAN[tool.name]) for tool in _tools_of("lean")), _OTHER_TOOLS_LISTING]


def read_only_tools(list_name: str) -> list[str]:
    """The tools of a list that change nothing, and read nothing but memory."""
    return [
        name
        for name, operation in _tools_of(list_name)
        if operation.effect == "read" and not operation.admin
    ]


def describe(tool: Tool, only: tuple[str, ...] | None = None) -> Body:
    """A tool's listing, with all its arguments or `only` these."""
    name, operation = tool
    schema = _portable(input_schema(operation.input))
    for field, default in operation.tool_defaults.items():
        schema["properties"][field]["default"] = default
    if only is not None:
        schema["properties"] = {field: schema["properties"][field] for field in only}
    description = operation.description
    if name != operation.tools[0]:
        description = f"Another name for {operation.tools[0]}. {description}"
    return {
        "name": name,
        "description": description,
        "inputSchema": schema,
        "annotations": {
            "readOnlyHint": operation.effect == "read",
            "destructiveHint": operation.effect == "delete",
            "idempotentHint": operation.effect != "write",
            "openWorldHint": False,
        },
    }


def _tools_of(list_name: str) -> Iterator[Tool]:
    included = _NESTED[: _NESTED.index(list_name) + 1] if list_name in _NESTED else (list_name,)
    for operation in OPERATIONS.values():
        if list_name == "lean":
            yield from (Tool(name, operation) for name in operation.tools if name in LEAN)
        elif operation.tool_list in included:
            names = operation.tools[:1] if list_name == "core" else operation.tools
            yield from (Tool(name, operation) for name in names)


def _portable(schema: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of the schema that every model provider takes."""
    plain = {key: value for key, value in schema.items() if key in _KEYWORDS}
    if "properties" in schema:
        plain["properties"] = {name: _portable(one) for name, one in schema["properties"].items()}
    if "items" in schema:
        plain["items"] = _portable(schema["items"])
    if "anyOf" in schema:
        plain["anyOf"] = [_portable(option) for option in schema["anyOf"]]
    notes = []
    if "exclusiveMinimum" in schema:
        notes.append(f"More than {schema['exclusiveMinimum']}.")
    if schema.get("format") == "date":
        notes.append("As YYYY-MM-DD.")
    elif schema.get("format") == "date-time":
        plain["format"] = "date-time"
    if notes:
        plain["description"] = " ".join([plain.get("description", ""), *notes]).strip()
    return plain
