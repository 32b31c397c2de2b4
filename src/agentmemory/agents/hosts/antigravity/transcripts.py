"""Antigravity: `brain/CONVERSATION/.system_generated/logs/transcript.jsonl`."""

import re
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
from agentmemory.common.events import Event

NAME = "antigravity"
PATTERNS = ("*/.system_generated/logs/transcript.jsonl",)

_REQUEST = re.compile(r"<USER_REQUEST>(.*?)(?:</USER_REQUEST>|\Z)", re.DOTALL)
# "[folder] -> [name]", or the same with no brackets on a line below that legend.
_WORKSPACE = re.compile(
    r"(?m)\[(?!URI\])([^\[\]\n]+)\] -> \[([^\[\]\n]+)\]|^((?:/|[A-Za-z]:[\\/]).*?) -> (\S+)"
)


def folders() -> list[Path]:
    editions = ("antigravity", "antigravity-cli", "antigravity-ide")
    return [Path.home() / ".gemini" / edition / "brain" for edition in editions]


def recognises(line: Json) -> bool:
    return line.get("type") in ("USER_INPUT", "PLANNER_RESPONSE")


def conversation_id(path: Path) -> str:
    return path.parents[2].name if path.parent.name == "logs" else path.stem


def read(file: TranscriptFile) -> Iterator[Event]:
    cwd, project = _workspace(file.path)
    for event in _events(file, cwd):
        if project:
            event["project"] = project
        yield event


def _workspace(path: Path) -> tuple[str, str]:
    """The folder and its name. No field holds them: the first line or a command may tell."""
    for place, line in enumerate(TranscriptFile(path).lines()):
        content = "" if place else text_of(line.get("content"))
        if found := _WORKSPACE.search(content):
            return found[1] or found[3], found[2] or found[4]
        for call in mappings(line.get("tool_calls")):
            if cwd := string(mapping(call.get("args")).get("Cwd")):
                return cwd.strip('"'), ""
    return "", ""


def _events(file: TranscriptFile, cwd: str) -> Iterator[Event]:
    talk = Conversation(NAME, conversation_id(file.path), file.modified_at(), cwd=cwd)
    # Results carry no call id: they follow in the order of the calls.
    waiting: deque[str] = deque()
    for place, line in enumerate(file.lines()):
        if line.get("source") == "SYSTEM":
            continue
        step, text = f"step-{line.get('step_index', place)}", text_of(line.get("content"))
        if recognises(line):
            while waiting:
                yield from talk.result(waiting.popleft(), "")
        talk.timestamp = string(line.get("created_at")) or talk.timestamp
        if line.get("type") == "USER_INPUT":
            request = _REQUEST.search(text)
            yield from talk.prompt(request[1] if request else text, step)
        elif line.get("type") == "PLANNER_RESPONSE":
            talk.reply(text, step)
            for number, call in enumerate(mappings(line.get("tool_calls"))):
                waiting.append(f"{step}-{number}")
                talk.call(waiting[-1], string(call.get("name")), call.get("args"))
        elif waiting:
            yield from talk.result(waiting.popleft(), text, failed=line.get("status") == "ERROR")
    yield from talk.end_turn()
