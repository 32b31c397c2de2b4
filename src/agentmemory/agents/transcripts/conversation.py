"""Turns the steps of any agent's transcript into the events its hooks would have sent."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from agentmemory.common import events
from agentmemory.common.events import Event


@dataclass
class Conversation:
    """Pairs tool calls with results, and keeps only the reply that ends each turn.

    A reader updates `session_id`, `cwd`, `branch` and `timestamp` as its lines reveal them.
    """

    source: str
    session_id: str
    timestamp: str
    cwd: str = ""
    branch: str = ""
    # Set while reading a subagent's log, whose prompts and replies are not the user's dialogue.
    subagent: str = ""
    _calls: dict[str, Event] = field(default_factory=dict)
    _reply: Event | None = None

    def prompt(self, text: str, event_id: str) -> Iterator[Event]:
        yield from self.end_turn()
        if (typed := events.typed_text(text)) and not self.subagent:
            yield self._event(events.PROMPT, {"prompt": typed}, event_id)

    def reply(self, text: str, event_id: str) -> None:
        if text.strip() and not self.subagent:
            self._reply = self._event(events.REPLY, {"message": text.strip()}, event_id)

    def compaction(self, summary: str, event_id: str) -> Iterator[Event]:
        if summary.strip() and not self.subagent:
            yield self._event(events.COMPACTION, {"summary": summary}, event_id)

    def call(self, call_id: str, name: str, arguments: object) -> None:
        if not self.subagent:
            self._reply = None  # Words before a tool call only announce it.
        data = {"tool_name": name, "tool_input": arguments}
        self._calls[call_id] = self._event(events.TOOL_USE, data, call_id)

    def result(self, call_id: str, output: object, *, failed: bool = False) -> Iterator[Event]:
        """A call whose result is not written yet yields nothing, and a later import gets it."""
        event = self._calls.pop(call_id, None)
        if event is None:
            return
        event["timestamp"] = self.timestamp
        event["hookType"] = events.TOOL_FAILURE if failed else events.TOOL_USE
        event["data"]["error" if failed else "tool_output"] = output
        yield event

    def end_turn(self) -> Iterator[Event]:
        if self._reply and not self.subagent:
            yield self._reply
            self._reply = None

    def _event(self, hook_type: str, data: dict[str, Any], event_id: str) -> Event:
        if self.branch:
            data["branch"] = self.branch
        if self.subagent:
            data["agent_id"] = self.subagent
        event = Event(
            hookType=hook_type,
            sessionId=self.session_id,
            cwd=self.cwd,
            timestamp=self.timestamp,
            data=data,
            source=self.source,
        )
        if event_id:
            event["eventId"] = event_id
        return event
