"""The OpenAPI document, derived from the operation registry."""

import re
from functools import cache

from agentmemory import __version__
from agentmemory.core.inputs import Input
from agentmemory.core.operations import OPERATIONS, Body
from agentmemory.core.schemas import input_schema
from agentmemory.server.mcp.tools import ToolCall
from agentmemory.transfer.importing import ImportInput

_PATH_FIELD = re.compile(r"<(\w+)>")
_CALL_A_TOOL = "Call an MCP tool. A failure is a 200 with readable text and `isError`."
# Routes that have their own view: route, name, description, input.
OTHER_ROUTES: tuple[tuple[str, str, str, type[Input] | None], ...] = (
    ("GET /livez", "livez", "Say that the server is up. Needs no secret.", None),
    ("GET /openapi.json", "openapi", "Return this API's OpenAPI document.", None),
    ("GET /mcp/tools", "tool_list", "List the MCP tools and their schemas.", None),
    ("POST /import", "import_export", OPERATIONS["import_export"].description, ImportInput),
    ("POST /mcp/call", "tool_call", _CALL_A_TOOL, ToolCall),
    ("POST /mcp/tools", "tool_call_alias", _CALL_A_TOOL, ToolCall),
)
_ERROR = {
    "type": "object",
    "required": ["success", "error", "code"],
    "properties": {
        "success": {"const": False},
        "error": {"type": "string", "description": "What happened and what to try."},
        "code": {"type": "string", "description": "A stable name for this kind of failure."},
    },
}


@cache
def openapi_document() -> Body:
    declared = [
        (
            route,
            each.name + (f"_{index + 1}" if index else ""),
            each.description,
            each.input,
            each.status,
        )
        for each in OPERATIONS.values()
        for index, route in enumerate(each.routes)
    ]
    paths: dict[str, Body] = {}
    for route, name, description, model, status in [
        *declared,
        *((*row, 200) for row in OTHER_ROUTES),
    ]:
        method, path = route.split()
        paths.setdefault("/agentmemory" + _PATH_FIELD.sub(r"{\1}", path), {})[method.lower()] = {
            "operationId": name,
            "description": description,
            **(_request(method, path, input_schema(model)) if model else {}),
            **({"security": []} if name == "livez" else {}),
            "responses": {
                str(status): {"description": "Success.", **_json({"type": "object"})},
                "4XX": {"description": "Refused.", **_json({"$ref": "#/components/schemas/Error"})},
                "default": {"description": "Any other outcome.", **_json({"type": "object"})},
            },
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "agentmemory-python", "version": __version__},
        "paths": dict(sorted(paths.items())),
        "security": [{"bearer": []}, {}],
        "components": {
            "schemas": {"Error": _ERROR},
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
        },
    }


def _json(schema: Body) -> Body:
    return {"content": {"application/json": {"schema": schema}}}


def _request(method: str, path: str, schema: Body) -> Body:
    in_path = _PATH_FIELD.findall(path)
    fields = {name: field for name, field in schema["properties"].items() if name not in in_path}
    required = [name for name in schema.get("required", []) if name in fields]
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": schema["properties"][name]}
        for name in in_path
    ]
    if method == "GET":
        parameters += [
            {"name": name, "in": "query", "required": name in required, "schema": field}
            for name, field in fields.items()
        ]
        return {"parameters": parameters}
    body = _json({"type": "object", "properties": fields, "required": required})
    return {"parameters": parameters, "requestBody": {"required": bool(required), **body}}
