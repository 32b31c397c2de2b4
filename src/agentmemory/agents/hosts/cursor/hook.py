"""Cursor. Its permission events are left alone: a wrong answer there blocks the action."""

from typing import Any

from agentmemory.agents import payloads as host
from agentmemory.agents.payloads import HookEvent, Host, Payload

# Cursor documents no cap, so it gets Claude Code's.
_LIMIT = 10_000


def _once_per_turn(event: HookEvent | None, payload: Payload) -> HookEvent | None:
    """Cursor may also run Claude Code's hooks. An id lets the server drop the second copy."""
    turn = host.text_of(payload, "generation_id")
    return event._replace(event_id=f"prompt-{turn}") if event and turn else event


def _reply(event_name: str, context: str) -> dict[str, Any]:
    if event_name == "beforeSubmitPrompt":
        return {"continue": True}
    return {"additional_context": context} if context else {}


HOST = Host(
    name="cursor",
    readers={
        "sessionStart": host.session_start,
        "beforeSubmitPrompt": lambda payload: _once_per_turn(host.prompt(payload), payload),
        "postToolUse": host.tool_use,
        "postToolUseFailure": host.tool_failure,
        "afterAgentResponse": host.last_message,
        "sessionEnd": host.session_end,
    },
    context_limits=dict.fromkeys(("sessionStart", "postToolUse"), _LIMIT),
    reply=_reply,
)
