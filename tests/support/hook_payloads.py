"""Turns a transcript back into hook input."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agentmemory.agents.hosts.claude_code import transcripts as claude_code
from agentmemory.agents.transcripts.lines import TranscriptFile
from agentmemory.common import events

Payload = dict[str, Any]


def hook_payloads(transcript: Path) -> Iterator[Payload]:
    """What Claude Code would have sent its hooks during this session."""
    common: Payload = {}
    for event in claude_code.read(TranscriptFile(transcript)):
        if not common:
            common = {"session_id": event["sessionId"], "cwd": event["cwd"]}
            yield common | {"hook_event_name": "SessionStart", "source": "startup"}
        data = event["data"]
        name, fields = {
            events.PROMPT: ("UserPromptSubmit", {}),
            events.TOOL_USE: ("PostToolUse", {"tool_response": data.get("tool_output")}),
            events.TOOL_FAILURE: ("PostToolUseFailure", {"error": _error(data)}),
            events.SUBAGENT_REPORT: (
                "SubagentStop",
                {"last_assistant_message": data.get("last_message")},
            ),
            events.REPLY: ("Stop", {"last_assistant_message": data.get("message")}),
            events.COMPACTION: ("PostCompact", {"compact_summary": data.get("summary")}),
        }[event["hookType"]]
        yield (
            common | data | fields | {"hook_event_name": name, "tool_use_id": event.get("eventId")}
        )
        if name == "PostCompact":
            yield common | {"hook_event_name": "SessionStart", "source": "compact"}
    yield common | {"hook_event_name": "SessionEnd"}


def _error(data: Payload) -> object:
    result = data.get("tool_output")
    if isinstance(result, dict) and "exit_code" in result:
        return f"Exit code {result['exit_code']}\n{result['output']}"
    return data.get("error")
