"""Codex. It has no failure event, so the server reads a failure from the tool's response."""

from agentmemory.agents import payloads
from agentmemory.agents.payloads import Host

# Codex keeps about 2,500 tokens.
_LIMIT = 7_500

HOST = Host(
    name="codex",
    readers={
        "SessionStart": payloads.session_start,
        "UserPromptSubmit": payloads.prompt,
        "PostToolUse": payloads.tool_use,
        "SubagentStop": payloads.subagent_stop,
        "Stop": payloads.last_message,
        "SessionEnd": payloads.session_end,
    },
    context_limits=dict.fromkeys(("SessionStart", "UserPromptSubmit", "PostToolUse"), _LIMIT),
    reply=payloads.standard_reply,
)
