"""Claude Code: `projects/DIR/SESSION.jsonl`, with subagents in `DIR/SESSION/subagents/`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from agentmemory.agents.hosts.claude_code import background, calls
from agentmemory.agents.json_parts import Json, mapping, mappings, string, text_of
from agentmemory.agents.payloads import HookEvent
from agentmemory.agents.transcripts.conversation import Conversation
from agentmemory.agents.transcripts.lines import TranscriptFile
from agentmemory.common.events import AGENT_NOTE, Event
from agentmemory.common.prompts import typed_text

NAME = "claude-code"
PATTERNS = ("**/*.jsonl",)

# The ids of Claude Code's own helpers, which repeat the session's lines and do none of its work.
_HELPER = re.compile(r"a(?:compact|prompt_suggestion|side_question)-")
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|\Z)")


def folders() -> list[Path]:
    return [Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "projects"]


def recognises(line: Json) -> bool:
    return line.get("type") in ("user", "assistant") and isinstance(line.get("message"), dict)


def read(file: TranscriptFile) -> Iterator[Event]:
    log = _Log(Conversation(NAME, file.path.stem, file.modified_at()))
    for line in file.lines():
        yield from log.events_of(line)
    yield from log.talk.end()


class _Log:
    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self._seen: set[str] = set()
        self._helpers: set[str] = set()
        self._queue = _Queue()
        # A slash command is a prompt only if it reaches the model, which /clear does not.
        self._slash_command: list[Event] = []
        # The name and arguments of the call that started each background task.
        self._tasks: dict[str, tuple[str, object]] = {}

    def events_of(self, line: Json) -> Iterator[Event]:
        talk, kind, uuid = self.talk, line.get("type"), string(line.get("uuid"))
        if kind not in ("user", "assistant", "queue-operation") or uuid in self._seen:
            return
        if uuid:
            self._seen.add(uuid)
        talk.session_id = string(line.get("sessionId")) or talk.session_id
        talk.timestamp = string(line.get("timestamp")) or talk.timestamp
        talk.work_in(string(line.get("cwd")))
        talk.branch = string(line.get("gitBranch")) or talk.branch
        talk.subagent = string(line.get("agentId")) or "subagent" if line.get("isSidechain") else ""
        content = mapping(line.get("message")).get("content")
        if talk.subagent and (_HELPER.match(talk.subagent) or text_of(content) == "Warmup"):
            self._helpers.add(talk.subagent)
        if talk.subagent in self._helpers:
            return
        if kind == "assistant":
            yield from self._assistant(line, content, uuid)
        elif kind == "user":
            yield from self._user(line, content, uuid)
        else:
            yield from self._notified(text_of(line.get("content")))
            if text := self._queue.delivered_mid_turn(line):
                yield from talk.prompt(text, "")

    def _assistant(self, line: Json, content: object, uuid: str) -> Iterator[Event]:
        if (
            line.get("isApiErrorMessage")
            or mapping(line.get("message")).get("model") == "<synthetic>"
        ):
            return
        yield from self._slash_command
        self._slash_command = []
        # Words that announce a call are on a line of their own, which may be the last so far.
        if mapping(line.get("message")).get("stop_reason") != "tool_use":
            self.talk.reply(text_of(content), uuid)
        for block in mappings(content):
            if block.get("type") == "tool_use":
                self.talk.call(
                    string(block.get("id")), string(block.get("name")), block.get("input")
                )

    def _user(self, line: Json, content: object, uuid: str) -> Iterator[Event]:
        results = [block for block in mappings(content) if block.get("type") == "tool_result"]
        for block in results:
            call_id = string(block.get("tool_use_id"))
            if (call := self.talk.take_call(call_id)) and not _was_denied(line):
                # The richer result belongs to the line, so it fits only a line's single call.
                response = line.get("toolUseResult") if len(results) == 1 else None
                yield from self.talk.add(self._result(*call, block, response), call_id)
        text = text_of(content)
        if line.get("isCompactSummary"):
            yield from self.talk.compaction(text, uuid)
        elif not results and not line.get("isMeta"):
            self._queue.arrived(text)
            yield from self._said(text, uuid)

    def _said(self, text: str, uuid: str) -> Iterator[Event]:
        talk, self._slash_command = self.talk, []
        if text.startswith("[Request interrupted"):
            talk.drop_reply()
        yield from talk.end_turn()
        yield from self._notified(text)
        if text.lstrip().startswith(("<command-name>", "<command-message>")):
            self._slash_command = list(talk.prompt(text, uuid))
        else:
            yield from talk.prompt(text, uuid)

    def _result(
        self, name: str, arguments: object, block: Json, response: object
    ) -> HookEvent | None:
        text = text_of(block.get("content"))
        if block.get("is_error") is True:
            return calls.failed(name, arguments, text)
        if ending := background.polled(name, response):
            return self._ended(ending)
        if name in calls.SHELLS:
            if task_id := background.task_started(response) or background.task_started(text):
                self._tasks[task_id] = name, arguments
            from_text = {"stdout": "" if task_id else text, "backgroundTaskId": task_id}
            return calls.succeeded(name, arguments, from_text | mapping(response))
        if name in ("Agent", "Task"):  # Its text comes in a long wrapper.
            text = text_of(mapping(response).get("content")) or text
        event = calls.succeeded(name, arguments, text)
        if note := calls.written_note(name, arguments, response):
            event.data[AGENT_NOTE] = note
        return event

    def _notified(self, text: str) -> Iterator[Event]:
        for ending in background.notified(text):
            yield from self.talk.add(self._ended(ending))

    def _ended(self, ending: background.Ending) -> HookEvent | None:
        call = self._tasks.get(ending.task_id)
        event = ending.event(*call) if call else None
        if event:
            del self._tasks[ending.task_id]
        return event


def _was_denied(line: Json) -> bool:
    decision = mapping(line.get("permissionDecision")).get("decision")
    return decision == "reject" or bool(line.get("toolDenialKind"))


class _Queue:
    """What waits while the agent works: the user's messages, and the host's notifications.

    An entry leaves to start a turn ("dequeue"), and then has a line of its own, or it is delivered
    in the middle of one ("remove"). Older versions do not say which entry left.
    """

    def __init__(self) -> None:
        self._waiting: list[str] = []
        self._dequeued = 0

    def delivered_mid_turn(self, line: Json) -> str:
        operation, text = line.get("operation"), text_of(line.get("content"))
        if operation == "enqueue":
            self._waiting.append(text)
        elif operation == "dequeue":
            self._dequeued += 1
        elif operation == "remove":
            while self._dequeued:
                self.arrived("")
            text = text or min(self._waiting, key=_removed_first, default="")
            self._take(text)
            return "" if _SLASH_COMMAND.match(text) else typed_text(text)
        else:
            self._waiting, self._dequeued = [], 0
        return ""

    def arrived(self, text: str) -> None:
        if self._dequeued:
            self._dequeued -= 1
            self._take(text)

    def _take(self, text: str) -> None:
        """Drop the entry with this text, or else the oldest."""
        if self._waiting:
            self._waiting.pop(self._waiting.index(text) if text in self._waiting else 0)


def _removed_first(entry: str) -> int:
    """A task's record leaves at once. A notification may never be said to have left."""
    return 1 if typed_text(entry) else 0 if entry.startswith("{") else 2
