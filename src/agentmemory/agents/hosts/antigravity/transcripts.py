"""Antigravity: `brain/CONVERSATION/.system_generated/logs/transcript.jsonl`."""

import hashlib
import json
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from agentmemory.agents.json_parts import Json, mapping, mappings, string, text_of
from agentmemory.agents.payloads import failed_call, shell_output, tool_call
from agentmemory.agents.transcripts.conversation import Conversation
from agentmemory.agents.transcripts.lines import TranscriptFile
from agentmemory.common.events import Event

NAME = "antigravity"
PATTERNS = ("*/.system_generated/logs/transcript.jsonl",)

_REQUEST = re.compile(r"<USER_REQUEST>(.*?)(?:</USER_REQUEST>|\Z)", re.DOTALL)
_VERDICT = re.compile(
    r"The command (?:completed successfully\."
    r"|(?:failed|exited) with (?:exit )?code:? (-?[0-9]{1,10})\.?)"
)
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
    """The conversation's folder. A copy that kept the log's usual name is known by how it opens."""
    path = path.resolve()
    if path.parent.parts[-2:] == (".system_generated", "logs"):
        return path.parents[2].name
    if not path.stem.lower().startswith("transcript"):
        return path.stem
    opening = json.dumps(next(TranscriptFile(path).lines(), {}), sort_keys=True)
    return hashlib.sha256(opening.encode()).hexdigest()[:32]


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
            yield from _result(talk, waiting.popleft(), text, line.get("status"))
    yield from talk.end()


def _result(talk: Conversation, call_id: str, text: str, status: object) -> Iterator[Event]:
    call = talk.take_call(call_id)
    if call is None or status in ("CANCELED", "CANCELLED"):
        return
    name, arguments = call
    command = string(mapping(arguments).get("CommandLine"))
    if status == "ERROR":
        yield from talk.add(failed_call(name, arguments, text), call_id)
    elif command and (verdict := _VERDICT.search(text[:400])):
        output = text[verdict.end() :].strip().removeprefix("Output:").strip()
        plain = shell_output(output, int(verdict[1] or 0))
        yield from talk.add(
            tool_call(name, {**mapping(arguments), "command": command}, plain), call_id
        )
    else:
        yield from talk.add(tool_call(name, arguments, text), call_id)
