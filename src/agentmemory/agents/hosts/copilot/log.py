"""Follows a Copilot CLI session's `events.jsonl`. The hook imports this, for what no hook says."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from agentmemory.agents.hosts.copilot import calls
from agentmemory.agents.json_parts import mapping, string
from agentmemory.agents.payloads import HookEvent, Payload, text_of
from agentmemory.common.events import COMPACTION, REPLY

LOG_NAME = "events.jsonl"

_REFUSALS = ("denied", "rejected")
# Copilot appends what hooks said, ours among them, to the result that it logs.
_GUIDANCE = r'\n\nTool "[^"\n]*" \w+\. Additional guidance from '


class Logged(NamedTuple):
    event: HookEvent
    # False for a reply, a compaction, and the end of a command that outlasted its call.
    has_hook: bool


class _Call(NamedTuple):
    id: str
    tool: str
    arguments: Any


class SessionLog:
    """Give it each line in order, and it yields the events that the line completes."""

    def __init__(self) -> None:
        self._open: dict[str, _Call] = {}
        self._running: dict[str, _Call] = {}
        self._reply: HookEvent | None = None

    def follow(self, line: Payload) -> Iterator[Logged]:
        data, subagent = mapping(line.get("data")), text_of(line, "agentId")
        if line.get("type") == "tool.execution_start":
            call_id, tool = text_of(data, "toolCallId") or "", text_of(data, "toolName") or ""
            self._open[call_id] = _Call(text_of(line, "id") or call_id, tool, data.get("arguments"))
            if not subagent:
                self._reply = None  # Words before a tool call only announce it.
        elif line.get("type") == "tool.execution_complete":
            for event, has_hook in self._complete(data):
                event = by_subagent(event, subagent)._replace(at=text_of(line, "timestamp"))
                yield Logged(event, has_hook)
        elif not subagent:
            yield from self._dialogue(line, data)

    def ending(self, arguments: object, text: str) -> HookEvent | None:
        """The command whose end a follower's output shows, if it was still running."""
        shell = str(mapping(arguments).get("shellId"))
        call = self._running.pop(shell, None) if calls.has_ended(text) else None
        event = call and calls.tool_call(call.tool, call.arguments, text, failed=False)
        return event._replace(event_id=f"{call.id}-end") if call and event else None

    def _complete(self, data: Payload) -> Iterator[Logged]:
        call = self._open.pop(string(data.get("toolCallId")), None)
        error = mapping(data.get("error"))
        if call is None or error.get("code") in _REFUSALS:
            return
        result = string(mapping(data.get("result")).get("content"))
        text = re.split(_GUIDANCE, text_of(error, "message") or result, maxsplit=1)[0]
        if call.tool in calls.SHELL_FOLLOWERS and (event := self.ending(call.arguments, text)):
            yield Logged(event, has_hook=False)
        elif event := calls.tool_call(call.tool, call.arguments, text, failed=bool(error)):
            if calls.hook_name(call.tool) == calls.SHELL and (shell := calls.running_shell(text)):
                self._running[shell] = call
            yield Logged(event._replace(event_id=call.id), has_hook=True)

    def _dialogue(self, line: Payload, data: Payload) -> Iterator[Logged]:
        kind = line.get("type")

        def dated(event: HookEvent) -> HookEvent:
            return event._replace(event_id=text_of(line, "id"), at=text_of(line, "timestamp"))

        if kind == "user.message":
            source = text_of(data, "source") or ""
            made_up = data.get("isAutopilotContinuation") or source.startswith(("skill-", "agent-"))
            if not made_up and (event := calls.prompt(data.get("content"))):
                yield Logged(dated(event), has_hook=True)
        elif kind == "assistant.message":
            words = None if data.get("toolRequests") else text_of(data, "content")
            self._reply = dated(HookEvent(REPLY, {"message": words.strip()})) if words else None
        elif kind == "assistant.turn_end" and self._reply:
            reply, self._reply = self._reply, None
            yield Logged(reply, has_hook=False)
        elif kind == "session.compaction_complete" and (summary := text_of(data, "summaryContent")):
            yield Logged(dated(HookEvent(COMPACTION, {"summary": summary})), has_hook=False)
        elif kind == "session.resume":
            self._running.clear()  # A new process numbers its shells from 0 again.


def copilot_home() -> Path:
    return Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot").expanduser()


def sessions_folder() -> Path:
    return copilot_home() / "session-state"


def by_subagent(event: HookEvent, subagent: str | None) -> HookEvent:
    return event._replace(data={**event.data, "agent_id": subagent}) if subagent else event
