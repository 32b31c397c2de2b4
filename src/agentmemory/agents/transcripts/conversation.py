"""Turns the steps of any agent's transcript into the events its hooks would have sent."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from agentmemory.agents.payloads import HookEvent, failed_call, tool_call
from agentmemory.common import events
from agentmemory.common.events import Event
from agentmemory.common.project_identity import identify_project
from agentmemory.common.prompts import compaction_text, typed_text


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
    # Set while reading a subagent's log, whose prompts are not the user's.
    subagent: str = ""
    _calls: dict[str, tuple[str, object]] = field(default_factory=dict)
    # The latest words of each speaker: the main agent (""), and its subagents.
    _replies: dict[str, Event] = field(default_factory=dict)
    _folder: str = ""
    _visited_root: str | None = None

    def work_in(self, folder: str) -> None:
        """The first folder is where the session lives. A later one may be another project's."""
        self.cwd = self.cwd or folder
        if folder and folder != self._folder:
            root = identify_project(folder).root
            self._visited_root = None if root == identify_project(self.cwd).root else root
            self._folder = folder

    def prompt(self, text: str, event_id: str) -> Iterator[Event]:
        yield from self.end_turn()
        if (typed := typed_text(text)) and not self.subagent:
            yield self._event(events.PROMPT, {"prompt": typed}, event_id)

    def reply(self, text: str, event_id: str) -> None:
        if words := text.strip():
            kind = events.SUBAGENT_REPORT if self.subagent else events.REPLY
            key = "last_message" if self.subagent else "message"
            self._replies[self.subagent] = self._event(kind, {key: words}, event_id)

    def drop_reply(self) -> None:
        """The latest words did not end the turn."""
        self._replies.pop(self.subagent, None)

    def compaction(self, text: str, event_id: str) -> Iterator[Event]:
        if (summary := compaction_text(text)) and not self.subagent:
            yield self._event(events.COMPACTION, {"summary": summary}, event_id)

    def call(self, call_id: str, name: str, arguments: object) -> None:
        self.drop_reply()  # Words before a tool call only announce it.
        self._calls[call_id] = name, arguments

    def take_call(self, call_id: str) -> tuple[str, object] | None:
        """The name and arguments of a call that waits for its result, and now waits no more."""
        return self._calls.pop(call_id, None)

    def result(self, call_id: str, output: object, *, failed: bool = False) -> Iterator[Event]:
        """A call whose result is not written yet yields nothing, and a later import gets it."""
        if call := self.take_call(call_id):
            yield from self.add((failed_call if failed else tool_call)(*call, output), call_id)

    def add(self, made: HookEvent | None, event_id: str = "") -> Iterator[Event]:
        """An event made by the code that also reads the agent's hooks, so that the two agree."""
        if made:
            event = self._event(made.hook_type, made.data, made.event_id or event_id)
            event["timestamp"] = made.at or self.timestamp
            yield event

    def end_turn(self) -> Iterator[Event]:
        if reply := self._replies.pop(self.subagent, None):
            yield reply

    def end(self) -> Iterator[Event]:
        """The last words of every speaker, when the transcript is read to its end."""
        yield from self._replies.values()
        self._replies.clear()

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
        if self._visited_root:
            event["visitedRoot"] = self._visited_root
        return event
