"""What each MCP method does, in terms of the registry's operations."""

from functools import partial

from agentmemory.common.errors import NotFoundError
from agentmemory.common.json_values import well_formed
from agentmemory.server.mcp.default_project import DefaultProject, run_handler
from agentmemory.server.mcp.lists import OTHER_TOOLS, find_tool, list_tools
from agentmemory.server.mcp.prompts import PROMPTS, get_prompt
from agentmemory.server.mcp.protocol import Json, Methods
from agentmemory.server.mcp.resources import RESOURCES, read_resource
from agentmemory.server.mcp.tools import call_tool
from agentmemory.server.tenants import Caller


def listings(list_name: str) -> Methods:
    """The methods that need no stored data."""
    described = [resource.described() for resource in RESOURCES]
    templates = [dict(each) for each in described if "{" in each["uri"]]
    for template in templates:
        template["uriTemplate"] = template.pop("uri")
    return {
        "tools/list": lambda _: {"tools": list_tools(list_name)},
        "prompts/list": lambda _: {"prompts": [prompt.described() for prompt in PROMPTS]},
        "resources/list": lambda _: {"resources": [r for r in described if "{" not in r["uri"]]},
        "resources/templates/list": lambda _: {"resourceTemplates": templates},
    }


def methods_for(caller: Caller, default: DefaultProject, list_name: str | None = None) -> Methods:
    return {
        **listings(list_name or caller.tenants.settings.tools),
        "tools/call": partial(_call_tool, caller, default),
        "resources/read": partial(run_handler, caller, read_resource),
        "prompts/get": partial(_get_prompt, caller, default),
    }


def _call_tool(caller: Caller, default: DefaultProject, params: Json) -> Json:
    name = well_formed(params["name"])
    if name != OTHER_TOOLS and find_tool(name) is None:
        raise NotFoundError(f"There is no tool named {name!r}. List the tools to see their names.")
    return call_tool(caller, name, params.get("arguments"), default)


def _get_prompt(caller: Caller, default: DefaultProject, params: Json) -> Json:
    project = default.name(caller, register=False)
    return run_handler(caller, get_prompt, params | {"project": project})
