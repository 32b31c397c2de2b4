"""Copilot CLI's prompts and tool calls as plain events, for its hooks and its logs alike."""

import re
from typing import Any

from agentmemory.agents import payloads
from agentmemory.agents.payloads import HookEvent, shell_output
from agentmemory.common.events import is_own_tool

SHELL = "Bash"
# These fetch more output from a command that outlasted its call, or type into it.
SHELL_FOLLOWERS = ("read_bash", "write_bash", "read_powershell", "write_powershell")

# Logs have Copilot's own names, and hooks have these.
_HOOK_NAMES = {
    "bash": SHELL,
    "powershell": SHELL,
    "view": "Read",
    "create": "Write",
    "edit": "Edit",
    "str_replace_editor": "Edit",
    "apply_patch": "Edit",
    "grep": "Grep",
    "rg": "Grep",
    "glob": "Glob",
    "task": "Agent",
    "web_fetch": "WebFetch",
    "web_search": "WebSearch",
    "ask_user": "AskUserQuestion",
    "update_todo": "TodoWrite",
}
# A command's state is the last line of its output.
_ENDED = (
    r"<(?:(?:detached command with )?shellId: \S+ completed|exited) with exit code (-?\d{1,10})>"
)
_RUNNING = (
    r"<command (?:started in .*with shellId: (\S+?)>|with shellId: (\S+) .*(?:running|moved))"
)
_SAVED_ELSEWHERE = r"(?s)\AOutput too large to read at once .*?\nPreview \(first \d+ chars\):\n"


def hook_name(tool: str) -> str:
    return _HOOK_NAMES.get(tool, tool)


def prompt(text: object) -> HookEvent | None:
    if isinstance(text, str) and text.lstrip().startswith("<system_notification>"):
        return None
    return payloads.prompt({"prompt": text})


def tool_call(tool: str, arguments: object, text: str, *, failed: bool) -> HookEvent | None:
    """A finished call, or None for one that is not recorded.

    A follower gives none: its output belongs to the command, which may have read an excluded file.
    """
    if not tool or is_own_tool(tool) or tool in SHELL_FOLLOWERS:
        return None
    if isinstance(arguments, dict):
        arguments = {"content" if k == "file_text" else k: v for k, v in arguments.items()}
    name = hook_name(tool)
    if failed:
        return payloads.failed_call(name, arguments, text)
    return payloads.tool_call(name, arguments, _shell(text) if name == SHELL else text)


def has_ended(text: str) -> bool:
    return "exit_code" in _shell(text)


def running_shell(text: str) -> str | None:
    """The id of the shell in which this output's command goes on running."""
    found = re.match(_RUNNING, text.rstrip().rpartition("\n")[2])
    return (found[1] or found[2]) if found else None


def _shell(text: str) -> dict[str, Any]:
    output, _, state = re.sub(_SAVED_ELSEWHERE, "", text).rstrip().rpartition("\n")
    if ended := re.fullmatch(_ENDED, state.strip()):
        return shell_output(output, int(ended[1]))
    return shell_output(output, running=True) if running_shell(state) else shell_output(text)
