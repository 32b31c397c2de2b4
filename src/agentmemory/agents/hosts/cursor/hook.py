"""Cursor. Its permission events are left alone: a wrong answer there blocks the action."""

from typing import Any

from agentmemory.agents import payloads
from agentmemory.agents.payloads import HookEvent, Host, Payload

# Cursor documents no cap, so it gets Claude Code's.
_LIMIT = 10_000


def _once_per_turn(event: HookEvent | None, payload: Payload) -> HookEvent | None:
    """Cursor may also run Claude Code's hooks. An id lets the server drop the second copy."""
    turn = payloads.text_of(payload, "generation_id")
    return event._replace(event_id=f"prompt-{turn}") if event and turn else event


def _reply(event_name: str, context: str) -> dict[str, Any]:
    if event_name == "beforeSubmitPrompt":
        return {"continue": True}
    return {"additional_context": context} if context else {}


HOST = Host(
    name="cursor",
    readers={
        "sessionStart": payloads.session_start,
        "beforeSubmitPrompt": lambda payload: _once_per_turn(payloads.prompt(payload), payload),
        "postToolUse": payloads.tool_use,
        "postToolUseFailure": payloads.tool_failure,
        "afterAgentResponse": payloads.last_message,
        "sessionEnd": payloads.session_end,
    },
    context_limits=dict.fromkeys(("sessionStart", "postToolUse"), _LIMIT),
    reply=_reply,
)
