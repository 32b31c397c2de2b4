"""Adds, finds and removes our MCP server and hooks in an agent's settings."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from agentmemory.agents.setup.agent import Agent, HookFile, HookSettings, command_and_args
from agentmemory.agents.setup.own_file import OwnFile
from agentmemory.agents.setup.programs import Programs, is_our_hook
from agentmemory.agents.setup.settings_file import SettingsFile

SERVER_NAME = "agentmemory"
# An earlier entry under our name may have used HTTP; these keys would contradict a command.
_TRANSPORT_KEYS = (
    "type",
    "url",
    "httpUrl",
    "serverUrl",
    "headers",
    "oauth",
    "http_headers",
    "env_http_headers",
    "bearer_token_env_var",
)


@dataclass(frozen=True)
class Installed:
    """What an agent's settings hold now."""

    mcp_command: list[str] | None
    # Ours, or another way to the same server, such as HTTP or the npx bridge.
    has_mcp_entry: bool
    hook_commands: dict[str, str]
    has_node_hooks: bool
    # The text of the agent's `HookFile`.
    hook_file: str | None


def plan(agent: Agent, programs: Programs | None) -> list[SettingsFile | OwnFile]:
    """The files that must change, edited but not saved. With no `programs`, ours are removed.

    Every file is parsed before any is written, so a refusal leaves the agent as it was.
    """
    files = _open_files(agent)
    _edit_mcp(files[0], agent, programs)
    planned: list[SettingsFile | OwnFile] = [*files]
    if isinstance(agent.hooks, HookSettings):
        _edit_hooks(files[-1], agent.hooks, programs)
    elif isinstance(agent.hooks, HookFile):
        planned.append(OwnFile(agent.hooks.file, agent.hooks.text(programs) if programs else None))
    return [file for file in planned if file.changed]


def inspect(agent: Agent) -> Installed:
    files = _open_files(agent)
    entry = files[0].table(agent.mcp_key).get(SERVER_NAME)
    handlers = list(_handlers(files[-1])) if isinstance(agent.hooks, HookSettings) else []
    own = OwnFile(agent.hooks.file, None) if isinstance(agent.hooks, HookFile) else None
    return Installed(
        mcp_command=_our_command(entry),
        has_mcp_entry=entry is not None,
        hook_commands={event: one["command"] for event, one in handlers if is_our_hook(one)},
        has_node_hooks=any(
            "agentmemory" in (text := json.dumps(one)) and ".mjs" in text for _, one in handlers
        ),
        hook_file=own.text if own else None,
    )


def mcp_entry(programs: Programs, agent: Agent | None = None) -> dict[str, Any]:
    command = [*programs.cli, "mcp", *(agent.mcp_arguments if agent else ())]
    if agent is None:
        return command_and_args(command, programs.variables)
    return {**agent.mcp_extras, **agent.mcp_form(command, programs.variables)}


def hook_entry(settings: HookSettings, programs: Programs) -> dict[str, Any]:
    command = programs.hook_command(settings.host.name, must_succeed=settings.must_succeed)
    handler = {"command": command, "timeout": settings.timeout}
    return handler if settings.flat else {"hooks": [{"type": "command", **handler}]}


def _open_files(agent: Agent) -> list[SettingsFile]:
    paths = [agent.mcp_file, *([agent.hooks.file] if isinstance(agent.hooks, HookSettings) else [])]
    return [SettingsFile(path) for path in dict.fromkeys(paths)]


def _edit_mcp(file: SettingsFile, agent: Agent, programs: Programs | None) -> None:
    servers = file.table(agent.mcp_key)
    current = servers.get(SERVER_NAME)
    if programs is None:
        if _our_command(current) is None:
            return
        del servers[SERVER_NAME]
    elif isinstance(current, dict):
        _update_entry(current, mcp_entry(programs, agent))
    else:
        servers[SERVER_NAME] = mcp_entry(programs, agent)
    file.put(agent.mcp_key, servers)


def _update_entry(current: dict[str, Any], wanted: dict[str, Any]) -> None:
    """Keep what the user added to the entry, such as variables and approved tools."""
    for key in _TRANSPORT_KEYS:
        if key in current and key not in wanted:
            del current[key]
    for key, value in wanted.items():
        if isinstance(value, dict) and isinstance(current.get(key), dict):
            current[key].update(value)
        else:
            current[key] = value


def _our_command(entry: object) -> list[str] | None:
    if not isinstance(entry, dict):
        return None
    parts = (entry.get("command", []), entry.get("args", []))
    words = [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]
    program = words[words.index("mcp") - 1] if "mcp" in words[1:] else ""
    name = program.replace("\\", "/").rpartition("/")[2]
    return words if name.lower().removesuffix(".exe") == "agentmemory" else None


def _edit_hooks(file: SettingsFile, settings: HookSettings, programs: Programs | None) -> None:
    if programs is None and not any(is_our_hook(one) for _, one in _handlers(file)):
        return
    events = file.table("hooks")
    wanted = hook_entry(settings, programs) if programs else None
    for event in dict.fromkeys([*events, *settings.host.readers]):
        entries = events.get(event, [])
        is_wanted = wanted is not None and event in settings.host.readers
        if not isinstance(entries, list):
            if is_wanted:
                raise file.refusal(f"`hooks.{event}` should be a list")
            continue
        others = _without_ours(entries)
        if is_wanted:
            # An entry that is already right keeps its place, and so the trust Codex gave it.
            if [entry for entry in entries if entry not in others] != [wanted]:
                events[event] = [*others, wanted]
        elif others:
            events[event] = others
        elif entries:
            del events[event]
    if settings.flat and programs:
        file.document.setdefault("version", 1)
    file.put("hooks", events)


def _without_ours(entries: list[Any]) -> list[Any]:
    kept = []
    for entry in entries:
        group = _group_of(entry)
        theirs = [handler for handler in group if not is_our_hook(handler)]
        if theirs == group:
            kept.append(entry)
        elif theirs:
            kept.append(entry | {"hooks": theirs})
    return kept


def _group_of(entry: object) -> list[Any]:
    group = entry.get("hooks") if isinstance(entry, dict) else None
    return group if isinstance(group, list) else [entry]


def _handlers(file: SettingsFile) -> Iterator[tuple[str, Any]]:
    for event, entries in file.table("hooks").items():
        for entry in entries if isinstance(entries, list) else []:
            yield from ((event, handler) for handler in _group_of(entry))
