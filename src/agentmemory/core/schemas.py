"""An operation's input as a plain JSON Schema, for MCP tools, OpenAPI and the reference."""

from functools import cache
from typing import Any

from agentmemory.core.inputs import Input


@cache
def input_schema(model: type[Input]) -> dict[str, Any]:
    """No references, titles or nullable unions: some hosts reject them, and all cost tokens."""
    schema = model.model_json_schema()
    plain: dict[str, Any] = _simplify(schema, schema.pop("$defs", {}))
    plain.pop("description", None)
    properties = plain["properties"]
    # Inherited fields come first in a model, but matter least to a reader.
    required = plain.get("required", [])
    order = sorted(properties, key=lambda name: (name not in required, name == "agentId"))
    return {**plain, "properties": {name: properties[name] for name in order}}


def _simplify(node: Any, definitions: dict[str, Any]) -> Any:
    if isinstance(node, list):
        return [_simplify(item, definitions) for item in node]
    if not isinstance(node, dict):
        return node
    node = dict(node)
    if "$ref" in node:
        target = definitions[node.pop("$ref").rpartition("/")[2]]
        return _simplify(target | node, definitions)
    if "anyOf" in node:
        options = [option for option in node.pop("anyOf") if option != {"type": "null"}]
        if len(options) == 1:
            return _simplify(options[0] | node, definitions)
        node["anyOf"] = options
    result = {}
    for key, value in node.items():
        if key == "properties":
            result[key] = {name: _simplify(field, definitions) for name, field in value.items()}
        elif key == "default":
            if value not in (None, [], {}):
                result[key] = value
        elif key not in ("title", "discriminator"):
            result[key] = _simplify(value, definitions)
    return result
