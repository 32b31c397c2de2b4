"""What the coding agents' hook contracts have in common."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from agentmemory.common.events import (
    COMPACTION,
    PROMPT,
    REPLY,
    SESSION_END,
    SESSION_START,
    SUBAGENT_REPORT,
    TOOL_FAILURE,
    TOOL_USE,
    is_own_tool,
)
from agentmemory.common.prompts import compaction_text, typed_text

Payload = Mapping[str, Any]
Reply = dict[str, Any] | list[dict[str, Any]] | None

# By the tag that opens the text for the agent.
_SHOWN_LINES = {
    "<agentmemory-context": "gave the agent a note on earlier work in this project",
    "<agentmemory-recall": "gave the agent earlier records that match this prompt",
    "<agentmemory-fix": "told the agent what is known about this failure",
    "<agentmemory-file": "gave the agent the saved records about this file",
    "<agentmemory-rule": "stopped a call that breaks a saved rule",
}


class HookEvent(NamedTuple):
    """An agent's event in the server's words."""

    hook_type: str
    data: dict[str, Any]
    event_id: str | None = None
    # When it happened, if that was not just now.
    at: str | None = None
    # The user's session, if the payload names a subagent's.
    session_id: str | None = None


class Host(NamedTuple):
    name: str
    # The agent's own event names. A reader returns None for an event that says nothing.
    readers: Mapping[str, Callable[[Payload], HookEvent | None]]
    # How many characters the agent passes to its model, for each event that takes context.
    context_limits: Mapping[str, int]
    # What to print, given the event's name and the context (often empty). A list is lines.
    reply: Callable[[str, str], Reply]
    # Given the event's name and payload: earlier events for which the agent ran no hook.
    catch_up: Callable[[str, Payload], Iterable[HookEvent]] = lambda _name, _payload: ()
    # For an event that concerns only some tools: a pattern of their names.
    matchers: Mapping[str, str] = {}

    def matcher_for(self, event: str) -> dict[str, Any]:
        return {"matcher": self.matchers[event]} if event in self.matchers else {}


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
    text = compaction_text(text_of(payload, "compact_summary") or "")
    return HookEvent(COMPACTION, {"summary": text}) if text else None


def subagent_stop(payload: Payload) -> HookEvent | None:
    message = text_of(payload, "last_assistant_message")
    # Claude Code's own helpers, for compaction or for suggesting a prompt, have an empty type.
    if not message or payload.get("agent_type") == "":
        return None
    agent = {key: text_of(payload, key) for key in ("agent_id", "agent_type")}
    return HookEvent(SUBAGENT_REPORT, {**agent, "last_message": message})


def tool_use(payload: Payload) -> HookEvent | None:
    """The result goes as the agent gave it. The server tells whether it shows a failure."""
    output = payload.get("tool_response", payload.get("tool_output"))
    return from_hook(payload, tool_call(tool_name(payload), payload.get("tool_input"), output))


def tool_failure(payload: Payload) -> HookEvent | None:
    if payload.get("is_interrupt"):
        return None
    error = payload.get("error", payload.get("error_message"))
    return from_hook(payload, failed_call(tool_name(payload), payload.get("tool_input"), error))


def tool_name(payload: Payload) -> str:
    return text_of(payload, "tool_name") or ""


def tool_call(name: str, arguments: object, output: object) -> HookEvent:
    return HookEvent(TOOL_USE, {"tool_name": name, "tool_input": arguments, "tool_output": output})


def failed_call(name: str, arguments: object, error: object) -> HookEvent:
    return HookEvent(TOOL_FAILURE, {"tool_name": name, "tool_input": arguments, "error": error})


def shell_output(
    text: str, exit_code: int | None = None, *, running: bool = False
) -> dict[str, Any]:
    """A command's result in the one shape that every agent's becomes. No code means unknown."""
    if running:
        return {"output": text, "running": True}
    return {"output": text} if exit_code is None else {"output": text, "exit_code": exit_code}


def whole_number(value: object) -> int | None:
    return value if type(value) is int else None


def from_hook(payload: Payload, call: HookEvent | None) -> HookEvent | None:
    """The call, with the payload's ids for it and its subagent. None for our own tools."""
    if call is None or not call.data["tool_name"] or is_own_tool(call.data["tool_name"]):
        return None
    if subagent := text_of(payload, "agent_id"):
        call.data["agent_id"] = subagent
    return call._replace(event_id=call.event_id or text_of(payload, "tool_use_id"))


def standard_reply(event_name: str, context: str) -> dict[str, Any] | None:
    """The context for the model, and a line for the user that costs the model nothing."""
    if not context:
        return None
    return {
        "hookSpecificOutput": {"hookEventName": event_name, "additionalContext": context},
        "systemMessage": shown_line(context),
    }


def shown_line(context: str) -> str:
    """The one line that tells the user that the agent was given this context."""
    known = (line for tag, line in _SHOWN_LINES.items() if context.startswith(tag))
    return f"agentmemory {next(known, 'gave the agent a note')}."
