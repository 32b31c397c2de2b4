"""Claude Code, and VS Code, which runs the hooks it finds in Claude Code's settings."""

from agentmemory.agents import payloads as host
from agentmemory.agents.payloads import HookEvent, Host, Payload

# Past this, the model gets only a preview.
_LIMIT = 10_000


def _prompt(payload: Payload) -> HookEvent | None:
    # Other sources are turns that the program made up, such as task notifications.
    return host.prompt(payload) if payload.get("source") in (None, "user", "sdk") else None


HOST = Host(
    name="claude-code",
    readers={
        "SessionStart": host.session_start,
        "UserPromptSubmit": _prompt,
        "PostToolUse": host.tool_use,
        "PostToolUseFailure": host.tool_failure,
        "PostCompact": host.compact_summary,
        "SubagentStop": host.subagent_stop,
        "Stop": host.last_message,
        "SessionEnd": host.session_end,
    },
    context_limits=dict.fromkeys(
        ("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure"), _LIMIT
    ),
    reply=host.standard_reply,
)

VS_CODE = HOST._replace(name="vscode", context_limits={"SessionStart": _LIMIT})
