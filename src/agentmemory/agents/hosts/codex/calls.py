"""Turns a Codex command or patch, from a hook or a transcript, into a plain event."""

import re
from typing import NamedTuple

from agentmemory.agents.json_parts import Json, mapping, object_in, string
from agentmemory.agents.payloads import HookEvent, shell_output, tool_call, whole_number
from agentmemory.common.tool_calls.arguments import read_arguments

SHELL = "Bash"
PATCH = "apply_patch"

_HEADER = (
    r"(?:(?:Chunk ID:|Wall time:|Exit code:|Process exited with|Process running with"
    r"|Original token count:|Total output lines:) .*\n){1,6}Output:\n?"
)
_INTERACTIVE = (
    r"(?i)(?:\S*[\\/])?(?:(?:ba|da|fi|k|z)?sh|pwsh|powershell|cmd|i?python[\d.]*|node|irb)"
    r"(?:\.exe)?(?: +(?:-[ilqu]+|--(?:login|noprofile|norc)|-no(?:logo|profile)))*"
)


class Result(NamedTuple):
    output: str
    exit_code: int | None = None
    # Codex's number for the process, while it is still running.
    process: str = ""


def read_result(text: str) -> Result | None:
    """A result in any of the forms that Codex gives its model, or None for other text."""
    if header := re.match(_HEADER, text):
        code = re.search(r"(?:Exit code:|exited with code) (-?[0-9]{1,10})\n", header[0])
        process = re.search(r"running with session ID (\w+)", header[0])
        return Result(
            text[header.end() :], int(code[1]) if code else None, process[1] if process else ""
        )
    fields = object_in(text) if text.startswith("{") else {}
    output = fields.get("output")
    if not isinstance(output, str) or fields.keys().isdisjoint(("metadata", "wall_time_seconds")):
        return None
    exit_code = whole_number(mapping(fields.get("metadata", fields)).get("exit_code"))
    number = whole_number(fields.get("session_id"))
    return Result(output, exit_code, str(number) if number and exit_code is None else "")


def command_call(command: str, result: Result) -> HookEvent:
    # What is typed into a shell is in no event, and may have it print an excluded file.
    text = "" if re.fullmatch(_INTERACTIVE, command.strip()) else result.output
    output = shell_output(text, result.exit_code, running=bool(result.process))
    return tool_call(SHELL, {"command": command}, output)


def patch_call(patch: str, text: str) -> HookEvent | None:
    """None for a patch that was not applied, for which Codex runs no hook."""
    result = read_result(text) or Result(text)
    applied = result.exit_code == 0 or (result.exit_code is None and text.startswith("Success"))
    return tool_call(PATCH, {"command": patch}, result.output) if applied else None


def completed_command(item: Json) -> HookEvent | None:
    """The event for a transcript's `CommandExecution` item, if the agent ran it to its end."""
    command = read_arguments({"command": item.get("command")}).command
    by_agent = item.get("source") not in ("user_shell", "unified_exec_interaction")
    if not (command and by_agent) or item.get("status") in ("declined", "in_progress"):
        return None
    streams = (string(item.get(key)) for key in ("stdout", "stderr"))
    output = string(item.get("aggregated_output")) or "\n".join(filter(None, streams))
    event = command_call(command, Result(output, exit_code_of(item)))
    return event._replace(event_id=string(item.get("id")) or None)


def exit_code_of(item: Json) -> int | None:
    """Codex writes -1 for a process that gave no code, such as one that Codex stopped itself."""
    code = whole_number(item.get("exit_code"))
    return None if code == -1 else code


def item_in(line: Json) -> Json:
    """The item that a transcript's line reports as completed, if it is such a line."""
    payload = mapping(line.get("payload"))
    return mapping(payload.get("item")) if payload.get("type") == "item_completed" else {}
