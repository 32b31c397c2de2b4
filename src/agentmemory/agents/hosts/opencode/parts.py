"""OpenCode's messages and tool calls as plain events, for the plugin and its database alike."""

import re
from typing import Any

from agentmemory.agents import payloads
from agentmemory.agents.json_parts import mapping, mappings
from agentmemory.agents.payloads import HookEvent, Payload, text_of
from agentmemory.common.events import (
    COMPACTION,
    REPLY,
    TOOL_FAILURE,
    TOOL_USE,
    is_own_tool,
    without_injected,
)

# Under these names the shared reader finds the paths, and so can withhold an excluded one.
_PLAIN_ARGUMENTS = {"patchText": "patch", "include": "glob"}
_REFUSALS = (
    "The user rejected permission",
    "The user has specified a rule which prevents",
    "The user dismissed",
    "Tool execution aborted",
)
_WRAPPERS = {"read": "content", "task": "task_result"}
# `opencode run` puts quotes around an argument that holds a space.
_QUOTED_ARGUMENT = r'"(?:[^"]|(?<=\\)")*"'
_SAVED_ELSEWHERE = r"\A\.\.\.output truncated\.\.\.\n\nFull output saved to: .*\n\n"


def prompt(parts: object) -> HookEvent | None:
    """What the user typed. OpenCode adds attached files as synthetic parts, as we do our note."""
    typed = [part for part in mappings(parts) if not (part.get("synthetic") or part.get("ignored"))]
    text = _words(typed)
    if " " in text and re.fullmatch(_QUOTED_ARGUMENT, text):
        text = text[1:-1].replace('\\"', '"')
    return payloads.prompt({"prompt": text})


def answer(message: Payload, parts: object) -> HookEvent | None:
    """The reply or the summary in an assistant's message. Words before a call are neither."""
    words = _words(mappings(parts))
    if not words or message.get("error") or message.get("finish") in (None, "tool-calls"):
        return None
    if message.get("summary"):
        return HookEvent(COMPACTION, {"summary": words})
    return HookEvent(REPLY, {"message": words})


def tool_call(part: Payload, subagent: str | None) -> HookEvent | None:
    """A finished call, or None for one that is under way, refused, cancelled or our own."""
    tool, state = text_of(part, "tool"), mapping(part.get("state"))
    if tool is None or is_own_tool(tool) or state.get("status") not in ("completed", "error"):
        return None
    data: dict[str, Any] = {"tool_name": tool, "tool_input": plain_arguments(state.get("input"))}
    if subagent:
        data["agent_id"] = subagent
    if state["status"] == "error":
        error = text_of(state, "error") or ""
        refused = error.startswith(_REFUSALS)
        return None if refused else HookEvent(TOOL_FAILURE, {**data, "error": error})
    # The plugin sees an MCP tool's result before OpenCode joins its parts.
    text = text_of(state, "output") or _words(mappings(state.get("content")))
    text = without_injected(text).rstrip()
    output = _shell(text, mapping(state.get("metadata"))) if tool == "bash" else _inner(tool, text)
    return None if output is None else HookEvent(TOOL_USE, {**data, "tool_output": output})


def plain_arguments(given: object) -> dict[str, Any]:
    return {_PLAIN_ARGUMENTS.get(key, key): value for key, value in mapping(given).items()}


def _shell(text: str, metadata: Payload) -> dict[str, Any] | None:
    output, _, remark = text.partition("\n\n<shell_metadata>\n")
    if "User aborted the command" in remark:
        return None
    output = "" if output == "(no output)" else re.sub(_SAVED_ELSEWHERE, "", output)
    # The other remark is that the command ran out of time, and then there is no code.
    output = f"{output}\n{remark.removesuffix('</shell_metadata>')}".strip("\n")
    return payloads.shell_output(output, payloads.whole_number(metadata.get("exit")))


def _inner(tool: str, text: str) -> str:
    tag = _WRAPPERS.get(tool)
    inside = text.partition(f"<{tag}>\n")[2].rpartition(f"\n</{tag}>") if tag else None
    return inside[0] if inside and inside[1] else text


def _words(parts: list[dict[str, Any]]) -> str:
    texts = (text_of(part, "text") for part in parts if part.get("type") == "text")
    return "\n".join(filter(None, texts)).strip()
