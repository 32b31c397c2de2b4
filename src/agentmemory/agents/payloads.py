"""What the coding agents' hook contracts have in common."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from agentmemory.common.events import (
    COMPACTION,
    PROMPT,
    REPLY,
    SESSION_END,
    SESSION_START,
    TOOL_FAILURE,
    TOOL_USE,
    is_own_tool,
    typed_text,
)

Payload = Mapping[str, Any]


class HookEvent(NamedTuple):
    """An agent's event in the server's words."""

    hook_type: str
    data: dict[str, Any]
    event_id: str | None = None


class Host(NamedTuple):
    name: str
    # The agent's own event names. A reader returns None for an event that says nothing.
    readers: Mapping[str, Callable[[Payload], HookEvent | None]]
    # How many characters the agent passes to its model, for each event that takes context.
    context_limits: Mapping[str, int]
    # What to print, given the event's name and the context (often empty).
    reply: Callable[[str, str], dict[str, Any] | None]


def text_of(payload: Payload, *keys: str) -> str | None:
    """The first of `keys` that holds text."""
    values = (payload.get(key) for key in keys)
    return next((value for value in values if isinstance(value, str) and value.strip()), None)


def session_start(payload: Payload) -> HookEvent:
    return HookEvent(SESSION_START, {"source": text_of(payload, "source") or "startup"})


def session_end(_payload: Payload) -> HookEvent:
    return HookEvent(SESSION_END, {})


def prompt(payload: Payload) -> HookEvent | None:
    text = typed_text(text_of(payload, "prompt") or "")
    return HookEvent(PROMPT, {"prompt": text}) if text else None


def last_message(payload: Payload) -> HookEvent | None:
    text = text_of(payload, "last_assistant_message", "prompt_response", "text")
    return HookEvent(REPLY, {"message": text}) if text else None


def compact_summary(payload: Payload) -> HookEvent | None:
    text = text_of(payload, "compact_summary")
    return HookEvent(COMPACTION, {"summary": text}) if text else None


def subagent_stop(payload: Payload) -> HookEvent | None:
    message = text_of(payload, "last_assistant_message")
    if not message:
        return None
    agent = {key: text_of(payload, key) for key in ("agent_id", "agent_type")}
    return HookEvent("subagent_stop", {**agent, "last_message": message})


def tool_use(payload: Payload) -> HookEvent | None:
    """The result goes as the agent gave it. The server tells whether it shows a failure."""
    output = payload.get("tool_response", payload.get("tool_output"))
    return _tool_event(payload, TOOL_USE, {"tool_output": output})


def tool_failure(payload: Payload) -> HookEvent | None:
    if payload.get("is_interrupt"):
        return None
    error = payload.get("error", payload.get("error_message"))
    return _tool_event(payload, TOOL_FAILURE, {"error": error})


def standard_reply(event_name: str, context: str) -> dict[str, Any] | None:
    if not context:
        return None
    return {"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": context}}


def _tool_event(payload: Payload, hook_type: str, outcome: dict[str, object]) -> HookEvent | None:
    name = text_of(payload, "tool_name")
    if name is None or is_own_tool(name):
        return None
    data = {"tool_name": name, "tool_input": payload.get("tool_input"), **outcome}
    if subagent := text_of(payload, "agent_id"):
        data["agent_id"] = subagent
    return HookEvent(hook_type, data, text_of(payload, "tool_use_id"))
