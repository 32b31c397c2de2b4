"""Turns a Claude Code tool result, from a hook or a transcript, into a plain event."""

import re

from agentmemory.agents.json_parts import Json, mapping, mappings, string, text_of
from agentmemory.agents.payloads import HookEvent, failed_call, shell_output, tool_call
from agentmemory.common.events import AGENT_NOTE, TOOL_FAILURE

SHELLS = ("Bash", "PowerShell")

# How results begin when the user or Claude Code stopped the call. No hook runs for these.
_NOT_RUN = (
    "<tool_use_error>",
    "The user doesn't want to",
    "[Request interrupted by user",
    "Permission to use ",
    "Permission for this ",
    "Claude requested permissions to ",
    "Tool permission request failed",
    "User rejected",
)
_NOTE_FILE = r"[\\/]projects[\\/][^\\/]+[\\/]memory[\\/](.+\.md)\Z"


def succeeded(name: str, arguments: object, response: object) -> HookEvent:
    """`response` is a hook's `tool_response`, which a transcript calls `toolUseResult`."""
    fields = mapping(response)
    if name in SHELLS and "stdout" in fields:
        return tool_call(name, arguments, _shell_result(fields))
    event = tool_call(name, arguments, response)
    if note := written_note(name, arguments, response):
        event.data[AGENT_NOTE] = note
    return event


def failed(name: str, arguments: object, error: str) -> HookEvent | None:
    """None for a call that never ran, or that the user stopped."""
    if error.startswith(_NOT_RUN):
        return None
    stated = re.match(r"Exit code (-?[0-9]{1,10})\b\n?", error) if name in SHELLS else None
    if stated is None:
        return failed_call(name, arguments, error)
    if "[Request interrupted by user" in error[:80]:
        return None
    event = tool_call(name, arguments, shell_output(error[stated.end() :], int(stated[1])))
    return event._replace(hook_type=TOOL_FAILURE)


def written_note(name: str, arguments: object, response: object) -> dict[str, str] | None:
    """The name and the whole new text of a file in Claude Code's memory folder, if one changed."""
    given, fields = mapping(arguments), mapping(response)
    path = string(given.get("file_path"))
    # The folder above a project's memory is its path with dashes, so this is no source file.
    found = re.search(_NOTE_FILE, path) if "memory" in path else None
    if found is None or not re.match(r"[\\/]projects[\\/](?:[A-Za-z]-)?-", found[0]):
        return None
    if name == "Write":
        text: str | None = string(given.get("content"))
    elif name in ("Edit", "MultiEdit"):
        text = _edited(string(fields.get("originalFile")), mappings(given.get("edits")) or [given])
    else:
        return None
    file = found[1].replace("\\", "/")
    return None if text is None else {"source": f"Claude Code's memory, {file}", "text": text}


def _edited(text: str, edits: list[Json]) -> str | None:
    """None if the earlier text is not known well enough to apply the edits."""
    for edit in edits:
        old = string(edit.get("old_string"))
        if old not in text or (text and not old):
            return None
        text = text.replace(
            old, string(edit.get("new_string")), -1 if edit.get("replace_all") else 1
        )
    return text


def _shell_result(fields: Json) -> Json:
    output = "" if fields.get("isImage") else text_of([fields.get("stdout"), fields.get("stderr")])
    if fields.get("backgroundTaskId"):
        return shell_output(output, running=True)
    # Claude Code also calls it a success when grep or diff answers "no" with a code of its own.
    unstated = fields.get("interrupted") or fields.get("returnCodeInterpretation")
    return shell_output(output, None if unstated else 0)
