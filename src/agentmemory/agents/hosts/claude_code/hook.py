"""Claude Code, and VS Code, which runs the hooks it finds in Claude Code's settings."""

from agentmemory.agents import payloads
from agentmemory.agents.payloads import HookEvent, Host, Payload

# Past this, the model gets only a preview.
_LIMIT = 10_000


def _prompt(payload: Payload) -> HookEvent | None:
    # Other sources are turns that the program made up, such as task notifications.
    return payloads.prompt(payload) if payload.get("source") in (None, "user", "sdk") else None


HOST = Host(
    name="claude-code",
    readers={
        "SessionStart": payloads.session_start,
        "UserPromptSubmit": _prompt,
        "PostToolUse": payloads.tool_use,
        "PostToolUseFailure": payloads.tool_failure,
        "PostCompact": payloads.compact_summary,
        "SubagentStop": payloads.subagent_stop,
        "Stop": payloads.last_message,
        "SessionEnd": payloads.session_end,
    },
    context_limits=dict.fromkeys(
        ("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure"), _LIMIT
    ),
    reply=payloads.standard_reply,
)

VS_CODE = HOST._replace(name="vscode", context_limits={"SessionStart": _LIMIT})
