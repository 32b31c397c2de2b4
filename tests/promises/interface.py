"""Describes what programs can rely on: routes, tools, commands, settings and the Python client."""

import inspect
import json

import click

import agentmemory
from agentmemory.agents.hook import HOSTS
from agentmemory.cli.main import cli
from agentmemory.core.inputs import spellings
from agentmemory.core.operations import OPERATIONS
from agentmemory.core.schemas import input_schema
from agentmemory.settings import Settings


def describe_interface(start_api):
    """`start_api(**settings)` gives an in-process server."""
    api = start_api()
    return {
        "routes": _routes(api),
        "tools": {
            tool: _input(operation.input)
            for operation in OPERATIONS.values()
            for tool in operation.tools
        },
        "toolLists": {
            name: _names(start_api(AGENTMEMORY_TOOLS=name).get("/mcp/tools")["tools"])
            for name in ("core", "standard", "all")
        },
        "prompts": _names(api.get("/mcp/prompts")["prompts"]),
        "resources": _names(api.get("/mcp/resources")["resources"], "uri"),
        "commands": dict(_commands(cli, click.Context(cli, info_name="agentmemory"))),
        "settings": _settings(),
        "hooks": {name: dict.fromkeys(host.readers, True) for name, host in HOSTS.items()},
        "python": _python(),
    }


def _names(items, key="name"):
    return {item[key]: True for item in items}


def _routes(api):
    routes = {
        f"{method} {rule.rule}": {}
        for rule in api.app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }
    for operation in OPERATIONS.values():
        for route in operation.routes:
            routes[route.replace(" ", " /agentmemory")] = _input(operation.input)
    return routes


def _input(model):
    names = dict.fromkeys(sorted(spellings(model)), True)
    return {"spellings": names, **_constraints(input_schema(model))}


def _constraints(schema):
    """A JSON Schema without its wording and defaults, which a release may improve."""
    kept = {key: value for key, value in schema.items() if key not in ("description", "default")}
    if "properties" in kept:
        kept["properties"] = {name: _constraints(each) for name, each in kept["properties"].items()}
        kept.setdefault("required", [])
    if "items" in kept:
        kept["items"] = _constraints(kept["items"])
    if "anyOf" in kept:
        kept["anyOf"] = [_constraints(each) for each in kept["anyOf"]]
    return kept


def _commands(command, context):
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    options = [each for each in command.params if isinstance(each, click.Option)]
    yield (
        context.command_path,
        {
            "arguments": {str(place): _parameter(each) for place, each in enumerate(arguments)},
            "flags": {
                flag: _parameter(each) | {"isFlag": each.is_flag, "multiple": each.multiple}
                for each in options
                for flag in (*each.opts, *each.secondary_opts)
            },
            "required": [
                *(str(place) for place, each in enumerate(arguments) if each.required),
                *(each.opts[0] for each in options if each.required),
            ],
        },
    )
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        child = command.get_command(context, name)
        yield from _commands(child, click.Context(child, context, name))


def _parameter(parameter):
    choices = {"enum": list(parameter.type.choices)} if hasattr(parameter.type, "choices") else {}
    return {"count": parameter.nargs, **choices}


def _settings():
    schemas = _constraints(input_schema(Settings))["properties"]
    return {
        name: schemas[field.validation_alias.choices[0]]
        for field in Settings.model_fields.values()
        for name in field.validation_alias.choices
    }


def _python():
    methods = inspect.getmembers(agentmemory.Client, inspect.isfunction)
    return dict.fromkeys(agentmemory.__all__, True) | {
        f"Client.{name}": _signature(method)
        for name, method in methods
        if name == "__init__" or not name.startswith("_")
    }


def _signature(method):
    parameters = list(inspect.signature(method).parameters.values())
    return {
        "parameters": {
            each.name: {"kind": each.kind.name}
            | ({} if each.kind is each.KEYWORD_ONLY else {"place": place})
            for place, each in enumerate(parameters)
        },
        "required": [
            each.name
            for each in parameters
            if each.default is each.empty and each.kind is not each.VAR_KEYWORD
        ],
    }


def as_json_lines(interface):
    """JSON with one line for each route, tool or command, so that a change is easy to review."""
    parts = (
        f"{json.dumps(part)}: {{\n"
        + ",\n".join(f"{json.dumps(name)}: {json.dumps(items[name])}" for name in sorted(items))
        + "\n}"
        for part, items in interface.items()
    )
    return "{\n" + ",\n".join(parts) + "\n}\n"
