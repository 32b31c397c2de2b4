"""Gemini CLI. One event reports both the success and the failure of a tool."""

from agentmemory.agents import payloads
from agentmemory.agents.payloads import Host

# Gemini CLI documents no cap, so it gets Claude Code's.
_LIMIT = 10_000

HOST = Host(
    name="gemini",
    readers={
        "SessionStart": payloads.session_start,
        "BeforeAgent": payloads.prompt,
        "AfterTool": payloads.tool_use,
        "AfterAgent": payloads.last_message,
        "SessionEnd": payloads.session_end,
    },
    context_limits=dict.fromkeys(("SessionStart", "BeforeAgent", "AfterTool"), _LIMIT),
    # Whatever is not JSON is shown to the user.
    reply=lambda event_name, context: payloads.standard_reply(event_name, context) or {},
)
