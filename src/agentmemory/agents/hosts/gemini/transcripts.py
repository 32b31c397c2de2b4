"""Gemini CLI: `tmp/PROJECT/chats/session-*.jsonl`, a log of changes to a list of messages."""

import os
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from agentmemory.agents.hosts.gemini.calls import plain_call
from agentmemory.agents.hosts.gemini.compression import follows_summary, is_copy_boundary
from agentmemory.agents.json_parts import Json, mapping, mappings, string, text_of
from agentmemory.agents.transcripts.conversation import Conversation
from agentmemory.agents.transcripts.lines import TranscriptFile
from agentmemory.common.events import Event

NAME = "gemini"
PATTERNS = ("*/chats/**/*.jsonl", "*/chats/**/*.json")

_RAN = ("success", "error", None)


def folders() -> list[Path]:
    return [Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini" / "tmp"]


def recognises(line: Json) -> bool:
    return "sessionId" in line and ("projectHash" in line or "startTime" in line)


def read(file: TranscriptFile) -> Iterator[Event]:
    header, messages = _replay(file)
    talk = Conversation(
        NAME,
        string(header.get("sessionId")) or file.path.stem,
        string(header.get("startTime")) or file.modified_at(),
        cwd=_project_root(file.path),
    )
    if file.path.parent.parent.name == "chats":
        talk.subagent, talk.session_id = talk.session_id, file.path.parent.name
    for (message_id, message), (_, following) in pairwise([*messages.items(), ("", {})]):
        talk.timestamp = string(message.get("timestamp")) or talk.timestamp
        text = text_of(message.get("content"))
        if message.get("type") == "user" and follows_summary(following):
            yield from talk.compaction(text, message_id)
        elif message.get("type") == "user" and text:
            yield from talk.prompt(text, message_id)
        elif message.get("type") == "gemini" and not follows_summary(message):
            # A subagent's report is the result of the call that started it.
            talk.reply("" if talk.subagent else text, message_id)
            for call in mappings(message.get("toolCalls")):
                yield from _tool_call(talk, call)
    yield from talk.end()


def _replay(file: TranscriptFile) -> tuple[Json, dict[str, Json]]:
    """The header and the messages by id, after every line's rewrites and rewinds.

    A `$patch` is passed over: it trims what the model is sent, and changes nothing that happened.
    """
    header: Json = {}
    messages: dict[str, Json] = {}
    among_copies = False
    for line in [file.document()] if file.path.suffix == ".json" else file.lines():
        among_copies = among_copies and not is_copy_boundary(line)
        if "$rewindTo" in line:
            while string(line["$rewindTo"]) in messages:
                messages.popitem()
        elif "$set" in line or recognises(line):
            header.update(mapping(line.get("$set", line)))
            if "messages" in header:
                listed = enumerate(mappings(header.pop("messages")))
                messages = {string(each.get("id")) or str(place): each for place, each in listed}
        elif (message_id := string(line.get("id"))) and not among_copies:
            messages[message_id] = line
            among_copies = follows_summary(line)
    return header, messages


def _tool_call(talk: Conversation, call: Json) -> Iterator[Event]:
    call_id, status = string(call.get("id")), call.get("status")
    talk.timestamp = string(call.get("timestamp")) or talk.timestamp
    talk.drop_reply()
    if status not in _RAN:
        return
    result = call.get("result")
    parts = mappings(result if isinstance(result, list) else [result])
    responses = [mapping(mapping(part.get("functionResponse")).get("response")) for part in parts]
    output = text_of([each.get("error") or each.get("output") for each in responses])
    name, text = string(call.get("name")), output or text_of(result)
    failed = status == "error"
    # A tool words its error twice, for the model and for the user. A refusal has one wording.
    if not (failed and call.get("resultDisplay") == text):
        yield from talk.add(plain_call(name, call.get("args"), text, failed=failed), call_id)


def _project_root(path: Path) -> str:
    for folder in path.parents[1:3]:
        marker = folder / ".project_root"
        if marker.is_file() and not marker.is_symlink():
            return marker.read_text(encoding="utf-8-sig", errors="replace").strip()
    return ""
