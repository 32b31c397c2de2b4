"""Claude Code, and VS Code, which runs the hooks it finds in Claude Code's settings."""

import re

from agentmemory.agents import payloads, questions
from agentmemory.agents.hosts.claude_code import background, calls
from agentmemory.agents.json_parts import string
from agentmemory.agents.payloads import HookEvent, Host, Payload

# Past this, the model gets only a preview.
_LIMIT = 10_000


def is_vs_code(payload: Payload) -> bool:
    """VS Code once spelled its fields in camel case. Now only their time and folder tell."""
    if "timestamp" not in payload:
        return "hookEventName" in payload
    folders = re.split(r"[\\/]", string(payload.get("transcript_path")))
    return folders[-3:-2] != ["projects"]


def _prompt(payload: Payload) -> HookEvent | None:
    if ended := _commands_ended(payload):
        return ended[-1]
    # Other sources are turns that the program made up.
    return payloads.prompt(payload) if payload.get("source") in (None, "user", "sdk") else None


def _catch_up(name: str, payload: Payload) -> list[HookEvent]:
    """One prompt may announce the end of several commands."""
    several = name == "UserPromptSubmit" and string(payload.get("prompt")).count("<task-id>") > 1
    return _commands_ended(payload)[:-1] if several else []


def _commands_ended(payload: Payload) -> list[HookEvent]:
    path = payloads.text_of(payload, "transcript_path")
    endings = background.notified(string(payload.get("prompt")))
    return [event for each in endings if (event := background.from_transcript(each, path))]


def _after_tool(payload: Payload) -> HookEvent | None:
    name, response = payloads.tool_name(payload), payload.get("tool_response")
    if ending := background.polled(name, response):
        event = background.from_transcript(ending, payloads.text_of(payload, "transcript_path"))
    else:
        event = calls.succeeded(name, payload.get("tool_input"), response)
    return payloads.from_hook(payload, event)


def _after_failure(payload: Payload) -> HookEvent | None:
    error = payload.get("error")
    if payload.get("is_interrupt") or not isinstance(error, str):
        return payloads.tool_failure(payload)
    event = calls.failed(payloads.tool_name(payload), payload.get("tool_input"), error)
    return payloads.from_hook(payload, event)


HOST = Host(
    name="claude-code",
    readers={
        "SessionStart": payloads.session_start,
        "UserPromptSubmit": _prompt,
        "PreToolUse": questions.before_tool,
        "PostToolUse": _after_tool,
        "PostToolUseFailure": _after_failure,
        "PostCompact": payloads.compact_summary,
        "SubagentStart": questions.subagent_start,
        "SubagentStop": payloads.subagent_stop,
        "Stop": payloads.last_message,
        "SessionEnd": payloads.session_end,
    },
    context_limits=dict.fromkeys(
        (
            "SessionStart",
            "SubagentStart",
            "UserPromptSubmit",
            "PreToolUse",
            "PostToolUse",
            "PostToolUseFailure",
        ),
        _LIMIT,
    ),
    reply=questions.standard_reply,
    catch_up=_catch_up,
    matchers={"PreToolUse": "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit"},
)

VS_CODE = HOST._replace(name="vscode", context_limits={"SessionStart": _LIMIT})
