"""What each MCP method does, in terms of the registry's operations."""

import json
from functools import partial

from agentmemory.capture.projects.api import look_up_project, register_project
from agentmemory.common.errors import NotFoundError
from agentmemory.common.json_values import well_formed
from agentmemory.common.project_identity import ProjectIdentity
from agentmemory.core.operations import OPERATIONS, Handler, Operation, ToolList
from agentmemory.server.mcp.prompts import PROMPTS, get_prompt
from agentmemory.server.mcp.protocol import Json, Methods
from agentmemory.server.mcp.resources import RESOURCES, read_resource
from agentmemory.server.mcp.tools import call_tool, find_tool, list_tools
from agentmemory.server.tenants import Caller

# A default would make the export partial.
_ACROSS_PROJECTS = ("memory_export",)


def listings(tool_list: ToolList) -> Methods:
    """The methods that need no stored data."""
    described = [resource.described() for resource in RESOURCES]
    templates = [dict(each) for each in described if "{" in each["uri"]]
    for template in templates:
        template["uriTemplate"] = template.pop("uri")
    return {
        "tools/list": lambda _: {"tools": list_tools(tool_list)},
        "prompts/list": lambda _: {"prompts": [prompt.described() for prompt in PROMPTS]},
        "resources/list": lambda _: {"resources": [r for r in described if "{" not in r["uri"]]},
        "resources/templates/list": lambda _: {"resourceTemplates": templates},
    }


def methods_for(caller: Caller, default_project: ProjectIdentity | None) -> Methods:
    return {
        **listings(caller.tenants.settings.tools),
        "tools/call": partial(_call_tool, caller, default_project),
        "resources/read": partial(_run, caller, read_resource),
        "prompts/get": partial(_get_prompt, caller, default_project),
    }


def _call_tool(caller: Caller, default_project: ProjectIdentity | None, params: Json) -> Json:
    name = well_formed(params["name"])
    operation = find_tool(name)
    if operation is None:
        raise NotFoundError(f"There is no tool named {name!r}. List the tools to see their names.")
    arguments = dict(params.get("arguments") or {})
    if default_project and not arguments.get("project") and _takes_default(operation):
        writes = operation.effect == "write" and not caller.read_only
        arguments["project"] = _name_of(caller, default_project, register=writes)
    return call_tool(caller, name, arguments)


def _takes_default(operation: Operation) -> bool:
    fields = operation.input.model_fields
    # To a deletion that names nothing else, a project would mean all of its records.
    is_sweeping = operation.effect == "delete" and not any(f.is_required() for f in fields.values())
    return "project" in fields and not is_sweeping and operation.tools[0] not in _ACROSS_PROJECTS


def _get_prompt(caller: Caller, default_project: ProjectIdentity | None, params: Json) -> Json:
    project = default_project and _name_of(caller, default_project, register=False)
    return _run(caller, get_prompt, params | {"project": project})


def _name_of(caller: Caller, identity: ProjectIdentity, *, register: bool) -> str:
    handler = register_project if register else look_up_project
    return str(_run(caller, handler, identity._asdict())["project"])


def _run(caller: Caller, handler: Handler, payload: Json) -> Json:
    return dict(json.loads(caller.run(OPERATIONS[handler.__name__], payload).json()))
