"""Claude Code: `projects/DIR/SESSION.jsonl`, with subagents in `DIR/SESSION/subagents/`."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from agentmemory.agents.transcripts.conversation import Conversation
from agentmemory.agents.transcripts.lines import (
    Json,
    TranscriptFile,
    mapping,
    mappings,
    string,
    text_of,
)
from agentmemory.common.events import Event, typed_text

NAME = "claude-code"
PATTERNS = ("**/*.jsonl",)


def folders() -> list[Path]:
    return [Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "projects"]


def recognises(line: Json) -> bool:
    return line.get("type") in ("user", "assistant") and isinstance(line.get("message"), dict)


def read(file: TranscriptFile) -> Iterator[Event]:
    talk = Conversation(NAME, file.path.stem, file.modified_at())
    seen: set[str] = set()
    queued: deque[str] = deque()
    for line in file.lines():
        kind, uuid = line.get("type"), string(line.get("uuid"))
        if kind not in ("user", "assistant", "queue-operation") or uuid in seen:
            continue
        if uuid:
            seen.add(uuid)
        talk.session_id = string(line.get("sessionId")) or talk.session_id
        talk.timestamp = string(line.get("timestamp")) or talk.timestamp
        # The first folder is where the session lives; later lines follow the shell's `cd`.
        talk.cwd = talk.cwd or string(line.get("cwd"))
        talk.branch = string(line.get("gitBranch")) or talk.branch
        talk.subagent = string(line.get("agentId")) or "subagent" if line.get("isSidechain") else ""
        if kind == "assistant":
            _assistant(talk, line, uuid)
        elif kind == "user":
            yield from _user(talk, line, uuid)
        else:
            yield from _queue(talk, line, queued)
    talk.subagent = ""
    yield from talk.end_turn()


def _assistant(talk: Conversation, line: Json, uuid: str) -> None:
    message = mapping(line.get("message"))
    if line.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
        return
    talk.reply(text_of(message.get("content")), uuid)
    for block in mappings(message.get("content")):
        if block.get("type") == "tool_use":
            talk.call(string(block.get("id")), string(block.get("name")), block.get("input"))


def _user(talk: Conversation, line: Json, uuid: str) -> Iterator[Event]:
    content = mapping(line.get("message")).get("content")
    results = [block for block in mappings(content) if block.get("type") == "tool_result"]
    for block in results:
        yield from talk.result(
            string(block.get("tool_use_id")),
            text_of(block.get("content")),
            failed=block.get("is_error") is True,
        )
    if line.get("isCompactSummary"):
        yield from talk.compaction(text_of(content), uuid)
    elif not results and not line.get("isMeta"):
        yield from talk.prompt(text_of(content), uuid)


def _queue(talk: Conversation, line: Json, queued: deque[str]) -> Iterator[Event]:
    """Text typed while the agent works. Delivered mid-turn ("remove"), it gets no user line."""
    operation = line.get("operation")
    if operation == "enqueue":
        if text := typed_text(text_of(line.get("content"))):
            queued.append(text)
    elif operation == "remove" and queued:
        yield from talk.prompt(queued.popleft(), "")
    elif operation == "dequeue" and queued:
        queued.popleft()
    else:
        queued.clear()
