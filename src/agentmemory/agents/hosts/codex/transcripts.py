"""Codex: `sessions/YYYY/MM/DD/rollout-*.jsonl`, compressed with Zstandard once a week old.

A rollout tells each step twice, as the model saw it (`response_item`) and as the user did
(`event_msg`). Prompts come from the second layer, which is free of injected instructions, and
tool calls from the first, unless the file has only the other.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from agentmemory.agents.transcripts.conversation import Conversation
from agentmemory.agents.transcripts.lines import Json, TranscriptFile, mapping, string, text_of
from agentmemory.common.events import Event

NAME = "codex"
PATTERNS = ("**/rollout-*.jsonl", "**/rollout-*.jsonl.zst")

_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")


def folders() -> list[Path]:
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    return [home / "sessions", home / "archived_sessions"]


def recognises(line: Json) -> bool:
    return line.get("type") in ("session_meta", "response_item", "event_msg") and "payload" in line


def read(file: TranscriptFile) -> Iterator[Event]:
    present = {_step(line)[0] for line in TranscriptFile(file.path).lines()}
    prompts = next((k for k in ("user_message", "UserMessage") if k in present), "message:user")
    has_calls = not present.isdisjoint(_CALLS)
    talk = Conversation(NAME, file.path.name.partition(".")[0], file.modified_at())
    introduced = False
    for line in file.lines():
        talk.timestamp = string(line.get("timestamp")) or talk.timestamp
        kind, step = _step(line)
        call_id = string(step.get("call_id") or step.get("id"))
        if kind == "session_meta" and not introduced:
            introduced = True  # A fork repeats its parent's header further down.
            _introduce(talk, step)
        elif kind == "turn_context":
            talk.cwd = talk.cwd or string(step.get("cwd"))
        elif kind == prompts:
            yield from talk.prompt(_words(step), "")
        elif kind in ("agent_message", "AgentMessage", "message:assistant"):
            talk.reply(_words(step), "")
        elif kind == "compacted":
            yield from talk.compaction(_words(step), "")
        elif kind in _CALLS:
            arguments = step.get("arguments") or step.get("input") or step.get("action")
            name = string(step.get("namespace")) + (string(step.get("name")) or "shell")
            talk.call(call_id, name, arguments)
        elif kind in _RESULTS:
            yield from talk.result(call_id, text_of(step.get("output")) or step.get("output"))
        elif kind in ("CommandExecution", "FileChange") and not has_calls:
            yield from _completed_item(talk, kind, step, call_id)
    yield from talk.end_turn()


def _step(line: Json) -> tuple[str, Json]:
    payload = mapping(line.get("payload"))
    if line.get("type") not in ("response_item", "event_msg"):
        return string(line.get("type")), payload
    if payload.get("type") == "item_completed":
        payload = mapping(payload.get("item"))
    kind = string(payload.get("type"))
    return f"message:{payload.get('role')}" if kind == "message" else kind, payload


def _introduce(talk: Conversation, meta: Json) -> None:
    thread, parent = string(meta.get("id")), string(meta.get("parent_thread_id"))
    talk.session_id = parent or thread or talk.session_id
    talk.subagent = thread if parent else ""
    talk.cwd = string(meta.get("cwd"))
    talk.branch = string(mapping(meta.get("git")).get("branch"))


def _words(step: Json) -> str:
    return text_of(step.get("message") or step.get("content") or step.get("text"))


def _completed_item(talk: Conversation, kind: str, item: Json, call_id: str) -> Iterator[Event]:
    if kind == "CommandExecution":
        talk.call(call_id, "Bash", {"command": item.get("command")})
    else:
        talk.call(call_id, "apply_patch", {"paths": list(mapping(item.get("changes")))})
    output = {key: item[key] for key in ("stdout", "stderr", "exit_code") if key in item}
    yield from talk.result(call_id, output, failed=item.get("status") == "failed")
