"""One MCP tool for several operations, since every listed tool costs every session tokens."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import AliasChoices, ConfigDict, Field

from agentmemory.core.inputs import ProjectInput
from agentmemory.core.operations import (
    OPERATIONS,
    Handler,
    Reply,
    StreamedReply,
    ToolList,
    operation,
)
from agentmemory.core.schemas import input_schema
from agentmemory.core.workspace import Call


def verb_tool(
    tool: str, description: str, verbs: Mapping[str, Handler], tool_list: ToolList = "standard"
) -> None:
    """Declare a tool whose `operation` argument picks one of these operations.

    That operation validates the other arguments, and the audit log records its name.
    """
    operations = {verb: OPERATIONS[handler.__name__] for verb, handler in verbs.items()}

    # It declares `project`, so that an MCP client's default project is filled in.
    class VerbInput(ProjectInput):
        model_config = ConfigDict(extra="allow")

        verb: Literal[tuple(verbs)] = Field(  # type: ignore[valid-type]
            alias="operation", validation_alias=AliasChoices("operation", "action")
        )

        @classmethod
        def model_json_schema(cls, *args: Any, **kwargs: Any) -> dict[str, Any]:
            schemas = {verb: input_schema(each.input) for verb, each in operations.items()}
            return _merged(schemas)

    def run(call: Call, request: VerbInput) -> Reply | StreamedReply:
        arguments = {**(request.model_extra or {}), "agentId": request.agent_id}
        arguments["project"] = request.project
        return operations[request.verb].run(
            call.workspace,
            arguments,
            read_only=call.read_only,
            admin=call.admin,
            author=call.author,
        )

    run.__name__, run.__doc__ = f"{tool}_tool", description
    operation(effect="write", tools=[tool], tool_list=tool_list)(run)


def _merged(schemas: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    """A flat object, since several hosts refuse a tool whose schema is a union."""
    usage = "; ".join(
        f"{verb}({', '.join(schema.get('required', []))})" for verb, schema in schemas.items()
    )
    properties: dict[str, Any] = {
        "operation": {
            "type": "string",
            "enum": list(schemas),
            "description": f"What to do, with the arguments it needs: {usage}.",
        }
    }
    for schema in schemas.values():
        for name, field in schema["properties"].items():
            properties.setdefault(name, field)
    return {"type": "object", "properties": properties, "required": ["operation"]}
