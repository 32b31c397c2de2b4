"""Adds, finds and removes our MCP server and hooks in an agent's settings."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentmemory.agents.setup.agent import (
    SERVER_NAME,
    Agent,
    ApprovalFile,
    Approvals,
    HookFile,
    HookSettings,
    command_and_args,
)
from agentmemory.agents.setup.own_file import HEADING, OwnFile
from agentmemory.agents.setup.programs import Programs, is_our_hook
from agentmemory.agents.setup.settings_file import SettingsFile

_PROJECT_OPTIONS = ("--project", "-p", "--all-projects", "--folder", "--hooks-of")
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
class Choices:
    """What the user chose about tools."""

    # The list for every entry. Without it, an entry that is already there lists what it did.
    tools: str | None = None
    tools_if_new: str | None = "lean"
    # Gives the read-only tools of a list, to approve them or, on removal, to take that back.
    read_only_tools: Callable[[str | None], list[str]] | None = None


@dataclass(frozen=True)
class Installed:
    """What an agent's settings hold now."""

    mcp_command: list[str] | None
    # Ours, or another way to the same server, such as HTTP or the npx bridge.
    has_mcp_entry: bool
    is_mcp_disabled: bool
    hook_commands: dict[str, str]
    has_node_hooks: bool
    # The text of the agent's `HookFile`.
    hook_file: str | None
    has_approvals: bool

    @property
    def tools(self) -> str | None:
        """The list that the MCP entry asks for."""
        return _split_tools(self.mcp_command or [])[0]


class _Files(dict[Path, SettingsFile]):
    """Opens each file once, since one may hold the server, the hooks and the approvals."""

    def __missing__(self, path: Path) -> SettingsFile:
        return self.setdefault(path, SettingsFile(path))


def plan(
    agent: Agent, programs: Programs | None, choices: Choices | None = None
) -> list[SettingsFile | OwnFile]:
    """The files that must change, edited but not saved. With no `programs`, ours are removed.

    Every file is parsed before any is written, so a refusal leaves the agent as it was.
    """
    files, own, choices = _Files(), [], choices or Choices()
    entry = _edit_mcp(files[agent.mcp_file], agent, programs, choices)
    if isinstance(agent.hooks, HookSettings):
        _edit_hooks(files[agent.hooks.file], agent.hooks, programs)
    elif isinstance(agent.hooks, HookFile):
        own.append(OwnFile(agent.hooks.file, agent.hooks.text(programs) if programs else None))
    approvals = agent.approvals
    if approvals and choices.read_only_tools and programs:
        tools = choices.read_only_tools(_split_tools(_our_command(entry) or [])[0])
        if isinstance(approvals, ApprovalFile):
            own.append(OwnFile(approvals.file, HEADING + approvals.text(tools)))
        else:
            _edit_approvals(files[approvals.file], approvals, add=tools)
    elif choices.read_only_tools and entry is None and _has_approvals(files, approvals):
        if isinstance(approvals, ApprovalFile):
            own.append(OwnFile(approvals.file, None))
        elif approvals:
            _edit_approvals(
                files[approvals.file],
                approvals,
                remove=[*choices.read_only_tools("all"), *choices.read_only_tools("memxcore")],
            )
    changed = [file for file in files.values() if file.changed]
    for file in changed:
        file.render()
    return [*changed, *(each for each in own if each.changed)]


def inspect(agent: Agent) -> Installed:
    files, hooks = _Files(), agent.hooks
    entry = files[agent.mcp_file].table(agent.mcp_key).get(SERVER_NAME)
    fields = entry if isinstance(entry, dict) else {}
    handlers = list(_handlers(files[hooks.file])) if isinstance(hooks, HookSettings) else []
    return Installed(
        mcp_command=_our_command(entry),
        has_mcp_entry=entry is not None,
        is_mcp_disabled=fields.get("disabled") is True or fields.get("enabled") is False,
        hook_commands={event: one["command"] for event, one in handlers if is_our_hook(one)},
        has_node_hooks=any(
            "agentmemory" in (text := json.dumps(one)) and ".mjs" in text for _, one in handlers
        ),
        hook_file=OwnFile(hooks.file, None).text if isinstance(hooks, HookFile) else None,
        has_approvals=_has_approvals(files, agent.approvals),
    )


def mcp_entry(
    programs: Programs, agent: Agent | None, choices: Choices, current: object = None
) -> dict[str, Any]:
    """Our entry. Options that the `current` one gives to `agentmemory mcp` stay."""
    words = _our_command(current) or ["mcp"]
    tools, options = _split_tools(words[words.index("mcp") + 1 :])
    if agent and not any(option.startswith(_PROJECT_OPTIONS) for option in options):
        options += agent.mcp_arguments
    tools = choices.tools or (choices.tools_if_new if current is None else tools)
    command = [*programs.cli, "mcp", *options, *(["--tools", tools] if tools else [])]
    if agent is None:
        return command_and_args(command, programs.variables)
    return {**agent.mcp_extras, **agent.mcp_form(command, programs.variables)}


def hook_entry(settings: HookSettings, programs: Programs, event: str) -> dict[str, Any]:
    command = programs.hook_command(
        settings.host.name, must_succeed=settings.must_succeed, grouped=settings.grouped
    )
    handler = {"command": command, "timeout": settings.timeout}
    group = {**settings.host.matcher_for(event), "hooks": [{"type": "command", **handler}]}
    return handler if settings.flat else group


def _split_tools(words: list[str]) -> tuple[str | None, list[str]]:
    """The value of `--tools`, and the other words."""
    for at, word in enumerate(words):
        if word.startswith("--tools="):
            return word.partition("=")[2], words[:at] + words[at + 1 :]
        if word == "--tools":
            return "".join(words[at + 1 : at + 2]), words[:at] + words[at + 2 :]
    return None, words


def _edit_mcp(
    file: SettingsFile, agent: Agent, programs: Programs | None, choices: Choices
) -> object:
    """Returns the entry that is then under our name, if any."""
    servers = file.table(agent.mcp_key)
    current = servers.get(SERVER_NAME)
    if programs is None:
        if _our_command(current) is None:
            return current
        del servers[SERVER_NAME]
    elif isinstance(current, dict):
        _update_entry(current, mcp_entry(programs, agent, choices, current))
    else:
        servers[SERVER_NAME] = mcp_entry(programs, agent, choices)
    file.put((agent.mcp_key,), servers)
    if not (file.document or file.is_ours or file.path.suffix == ".toml"):
        # Cline and Cursor take a file without this key for a broken one.
        file.document[agent.mcp_key] = {}
    return servers.get(SERVER_NAME)


def _has_approvals(files: _Files, approvals: Approvals | ApprovalFile | None) -> bool:
    if not isinstance(approvals, Approvals):
        return approvals is not None and OwnFile(approvals.file, None).text is not None
    rules = files[approvals.file].get(*approvals.keys)
    start = approvals.prefix.rstrip("_")
    return isinstance(rules, list) and any(str(rule).startswith(start) for rule in rules)


def _edit_approvals(
    file: SettingsFile, approvals: Approvals, add: Sequence[str] = (), remove: Sequence[str] = ()
) -> None:
    rules = file.get(*approvals.keys) or []
    if not isinstance(rules, list):
        raise file.refusal(f"`{'.'.join(approvals.keys)}` should be a list")
    added, removed = ([approvals.prefix + tool for tool in tools] for tools in (add, remove))
    kept = [rule for rule in rules if rule not in removed]
    file.put(approvals.keys, kept + [rule for rule in added if rule not in kept])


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
    for event in dict.fromkeys([*events, *settings.host.readers]):
        wanted = hook_entry(settings, programs, event) if programs else None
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
    file.put(("hooks",), events)
    if settings.flat and not file.is_ours:
        file.document.setdefault("hooks", {})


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
