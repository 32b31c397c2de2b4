"""Codex. It has no failure event, so the server reads a failure from the tool's response."""

from agentmemory.agents import payloads as host
from agentmemory.agents.payloads import Host

# Codex keeps about 2,500 tokens.
_LIMIT = 7_500

HOST = Host(
    name="codex",
    readers={
        "SessionStart": host.session_start,
        "UserPromptSubmit": host.prompt,
        "PostToolUse": host.tool_use,
        "SubagentStop": host.subagent_stop,
        "Stop": host.last_message,
        "SessionEnd": host.session_end,
    },
    context_limits=dict.fromkeys(("SessionStart", "UserPromptSubmit", "PostToolUse"), _LIMIT),
    reply=host.standard_reply,
)
