"""The kinds of event that an agent's hook reports, and the text that was injected into them.

Standard library only: the hook imports this module.
"""

import re
from typing import Any, NotRequired, TypedDict

PROMPT = "prompt_submit"
TOOL_USE = "post_tool_use"
TOOL_FAILURE = "post_tool_failure"
REPLY = "assistant_message"
COMPACTION = "compact_summary"
SUBAGENT_REPORT = "subagent_stop"
SESSION_START = "session_start"
SESSION_END = "session_end"
# These two only ask what the agent should be told. They are never stored or spooled.
BEFORE_TOOL = "pre_tool_use"
SUBAGENT_START = "subagent_start"

# In a tool call's data: the `source` and whole `text` of a note file that the agent keeps itself.
AGENT_NOTE = "agent_note"


class Event(TypedDict):
    """The body of `POST /agentmemory/observe`."""

    hookType: str
    sessionId: str
    cwd: str
    timestamp: str
    data: dict[str, Any]
    project: NotRequired[str]
    eventId: NotRequired[str]
    source: NotRequired[str]
    # In an import: the root of another project, in which the agent was working at the time.
    visitedRoot: NotRequired[str]


# Hosts prefix a tool with its server's name, or (Cursor, Codex transcripts) give the bare name.
_OWN_TOOL = re.compile(
    r"agent[-_]?memory|^(?:mcp:)?(?:memory_[a-z_]+|agent_observe|agent_remember)$", re.IGNORECASE
)
_INJECTED_OPENING = re.compile(r"(?:<|&lt;)(agentmemory-[a-z-]+|system-reminder)(?=[\s>]|&gt;)")
_STOPPED = re.compile(r"(?:<|&lt;)agentmemory-rule(?:>|&gt;)(?:\s|\\n)+agentmemory stopped")


def is_own_tool(tool_name: str) -> bool:
    """Whether this is one of our MCP tools, whose results would echo memory back into memory."""
    return _OWN_TOOL.search(tool_name) is not None


def was_stopped(output: str) -> bool:
    """Whether this is no result, but the reason that we gave for stopping the call."""
    return _STOPPED.search(output[:400]) is not None


def without_injected(text: str) -> str:
    """The text minus the blocks that we, or the host, added to it."""
    if "agentmemory-" not in text and "system-reminder" not in text:
        return text  # Far quicker than the pattern.
    kept: list[str] = []
    unclosed: set[str] = set()
    position = 0
    for opening in _INJECTED_OPENING.finditer(text):
        tag = opening[1]
        if opening.start() < position or tag in unclosed:
            continue
        # Gemini CLI turns angle brackets in injected text into entities.
        closing = f"</{tag}>" if opening[0][0] == "<" else f"&lt;/{tag}&gt;"
        end = text.find(closing, opening.end())
        if end < 0:
            unclosed.add(tag)
            continue
        kept.append(text[position : opening.start()])
        position = end + len(closing)
    return "".join([*kept, text[position:]])
