"""Where OpenCode keeps its settings, and the plugin that setup gives it."""

import json
from importlib import resources
from typing import Any

from agentmemory.agents.hosts.opencode.hook import HOST
from agentmemory.agents.setup.agent import Agent, HookFile, config_folder
from agentmemory.agents.setup.programs import Programs

_HOOK_IN_SOURCE = '["agentmemory-hook", "opencode"]'
_RELAY_IN_SOURCE = "const RELAY = HOOK;"


def agent() -> Agent:
    folder = config_folder() / "opencode"
    plain, with_comments = folder / "opencode.json", folder / "opencode.jsonc"
    # OpenCode merges the two. The first release always wrote to the plain one.
    settings = with_comments if with_comments.exists() and not plain.exists() else plain
    return Agent(
        "opencode",
        "OpenCode",
        folder,
        settings,
        mcp_key="mcp",
        mcp_form=_mcp_entry,
        hooks=HookFile(HOST, folder / "plugins" / "agentmemory.js", _plugin),
    )


def _mcp_entry(command: list[str], variables: dict[str, str]) -> dict[str, Any]:
    entry = {"type": "local", "command": command}
    return {**entry, "environment": variables} if variables else entry


def _plugin(programs: Programs) -> str:
    source = resources.files(__package__).joinpath("plugin.js").read_text(encoding="utf-8")
    relay = f"const RELAY = {json.dumps(programs.relay_words(HOST.name))};"
    source = source.replace(_HOOK_IN_SOURCE, json.dumps(programs.hook_words(HOST.name)))
    return source.replace(_RELAY_IN_SOURCE, relay)
