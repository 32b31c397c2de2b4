"""OpenCode. It has no command hooks, so `plugin.js` runs ours, with OpenCode's own objects."""

from typing import Any

from agentmemory.agents import payloads, questions
from agentmemory.agents.hosts.opencode import parts
from agentmemory.agents.json_parts import mapping
from agentmemory.agents.payloads import HookEvent, Host, Payload, text_of

# OpenCode has no cap, so it gets Claude Code's.
_LIMIT = 10_000


def _prompt(payload: Payload) -> HookEvent | None:
    # Doctor's probe sends plain text.
    event = parts.prompt(payload["parts"]) if "parts" in payload else payloads.prompt(payload)
    return _with_message_id(event, payload)


def _answer(payload: Payload) -> HookEvent | None:
    event = parts.answer(mapping(payload.get("message")), payload.get("parts"))
    return _with_message_id(event, payload)


def _tool_use(payload: Payload) -> HookEvent | None:
    """A call's id is the model's choice and may repeat, so only a part's id is passed on."""
    part = mapping(payload.get("part"))
    event = parts.tool_call(part, text_of(payload, "agent_id"))
    return event and event._replace(event_id=text_of(part, "id"))


def _before_tool(payload: Payload) -> HookEvent | None:
    given = parts.plain_arguments(payload.get("tool_input"))
    return questions.before_tool({**payload, "tool_input": given})


def _with_message_id(event: HookEvent | None, payload: Payload) -> HookEvent | None:
    return event and event._replace(event_id=text_of(mapping(payload.get("message")), "id"))


def _reply(_event_name: str, context: str) -> dict[str, Any] | None:
    return {"context": context, "notice": payloads.shown_line(context)} if context else None


HOST = Host(
    name="opencode",
    readers={
        "SessionStart": payloads.session_start,
        "UserPromptSubmit": _prompt,
        "SubagentStart": questions.subagent_start,
        "PreToolUse": _before_tool,
        "PostToolUse": _tool_use,
        "PostToolUseFailure": _tool_use,
        "PostCompact": _answer,
        "Stop": _answer,
        "SessionEnd": payloads.session_end,
    },
    # A tool that throws gives the plugin no way to add to what the model reads.
    context_limits=dict.fromkeys(
        ("SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"), _LIMIT
    ),
    reply=_reply,
)
