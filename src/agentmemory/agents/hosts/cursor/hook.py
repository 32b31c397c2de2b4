"""Cursor. Its permission events are left alone: a wrong answer there blocks the action."""

from typing import Any

from agentmemory.agents import payloads
from agentmemory.agents.json_parts import object_in, string
from agentmemory.agents.payloads import HookEvent, Host, Payload

# Cursor documents no cap, so it gets Claude Code's.
_LIMIT = 10_000


def _once_per_turn(event: HookEvent | None, payload: Payload) -> HookEvent | None:
    """Cursor may also run Claude Code's hooks. An id lets the server drop the second copy."""
    turn = payloads.text_of(payload, "generation_id")
    return event._replace(event_id=f"prompt-{turn}") if event and turn else event


def _after_tool(payload: Payload) -> HookEvent | None:
    """A result is JSON in a string. That of a command holds its output and its exit code."""
    result = object_in(string(payload.get("tool_output")))
    exit_code = payloads.whole_number(result.get("exitCode"))
    if payloads.tool_name(payload) != "Shell" or exit_code is None:
        return payloads.tool_use(payload)
    streams = (string(result.get(key)) for key in ("output", "stdout", "stderr"))
    output = payloads.shell_output("\n".join(filter(None, streams)), exit_code)
    return payloads.tool_use({**payload, "tool_output": output})


def _after_failure(payload: Payload) -> HookEvent | None:
    refused = payload.get("failure_type") == "permission_denied"
    return None if refused else payloads.tool_failure(payload)


def _reply(event_name: str, context: str) -> dict[str, Any] | None:
    if event_name.lower() in ("pretooluse", "subagentstart"):
        return None  # Cursor took these from Claude Code's settings.
    if event_name == "beforeSubmitPrompt":
        return {"continue": True}
    return {"additional_context": context} if context else {}


HOST = Host(
    name="cursor",
    readers={
        "sessionStart": payloads.session_start,
        "beforeSubmitPrompt": lambda payload: _once_per_turn(payloads.prompt(payload), payload),
        "postToolUse": _after_tool,
        "postToolUseFailure": _after_failure,
        "afterAgentResponse": payloads.last_message,
        "sessionEnd": payloads.session_end,
    },
    context_limits=dict.fromkeys(("sessionStart", "postToolUse"), _LIMIT),
    reply=_reply,
)
