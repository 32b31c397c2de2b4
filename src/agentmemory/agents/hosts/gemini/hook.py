"""Gemini CLI. One event reports both the success and the failure of a tool."""

from typing import Any

from agentmemory.agents import payloads, questions
from agentmemory.agents.hosts.gemini.calls import plain_call
from agentmemory.agents.hosts.gemini.compression import recent_summary
from agentmemory.agents.json_parts import mapping, string, text_of
from agentmemory.agents.payloads import HookEvent, Host, Payload
from agentmemory.agents.transcript_tail import last_lines

# Gemini CLI documents no cap, so it gets Claude Code's.
_LIMIT = 10_000


def _after_tool(payload: Payload) -> HookEvent | None:
    response = payload.get("tool_response")
    fields = mapping(response)
    error = fields.get("error")
    text = text_of(mapping(error).get("message")) or text_of(fields.get("llmContent", response))
    name, arguments = payloads.tool_name(payload), payload.get("tool_input")
    return payloads.from_hook(payload, plain_call(name, arguments, text, failed=bool(error)))


def _reply(event_name: str, text: str) -> dict[str, Any]:
    if event_name == "BeforeTool" and text:
        return {"decision": "deny", "reason": text}
    # Whatever is not JSON is shown to the user.
    return payloads.standard_reply(event_name, text) or {}


def _catch_up(name: str, payload: Payload) -> list[HookEvent]:
    """No hook says that the chat was compressed, and our note with it. The transcript does."""
    path = payloads.text_of(payload, "transcript_path")
    message = recent_summary(last_lines(path)) if name == "BeforeAgent" else None
    if message is None:
        return []
    summary = payloads.compact_summary({"compact_summary": text_of(message.get("content"))})
    message_id, moment = string(message.get("id")) or None, string(message.get("timestamp"))
    found = [summary._replace(event_id=message_id, at=moment)] if summary else []
    return [*found, payloads.session_start({"source": "compact"})]


HOST = Host(
    name="gemini",
    catch_up=_catch_up,
    readers={
        "SessionStart": payloads.session_start,
        "BeforeAgent": payloads.prompt,
        "BeforeTool": questions.before_tool,
        "AfterTool": _after_tool,
        "AfterAgent": payloads.last_message,
        "SessionEnd": payloads.session_end,
    },
    # The note waits for the first prompt. Given at SessionStart it is put before the user's words,
    # which `--resume` then drops with it, and after `/clear` it never reaches the model.
    context_limits=dict.fromkeys(("BeforeAgent", "BeforeTool", "AfterTool"), _LIMIT),
    reply=_reply,
    matchers={"BeforeTool": "^(run_shell_command|replace|write_file)$"},
)
