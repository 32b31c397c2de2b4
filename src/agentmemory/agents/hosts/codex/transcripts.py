"""Codex: `sessions/YYYY/MM/DD/rollout-*.jsonl`, compressed with Zstandard once a week old.

A rollout tells each step twice, as the model saw it (`response_item`) and as the user did
(`event_msg`). The second layer is preferred: its prompts are free of injected instructions, and
it reports the calls that hooks report, under the same ids, where the first has only the script
that made them. Older versions leave commands out of it.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agentmemory.agents.hosts.codex import calls, processes
from agentmemory.agents.json_parts import Json, mapping, object_in, string, text_of
from agentmemory.agents.payloads import tool_call
from agentmemory.agents.transcripts.conversation import Conversation
from agentmemory.agents.transcripts.lines import TranscriptFile, UnreadableTranscriptError
from agentmemory.common.events import Event

NAME = "codex"
PATTERNS = ("**/rollout-*.jsonl", "**/rollout-*.jsonl.zst")

_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")
_SURVEYED = ("session_meta", "task_started", "user_message", "UserMessage", "CommandExecution")
_PATCH_VERBS = {"add": "Add", "delete": "Delete"}


def folders() -> list[Path]:
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    return [home / "sessions", home / "archived_sessions"]


def recognises(line: Json) -> bool:
    return line.get("type") in ("session_meta", "response_item", "event_msg") and "payload" in line


def read(file: TranscriptFile) -> Iterator[Event]:
    rollout = _Rollout(file)
    if rollout.is_helper:
        return
    for place, line in file.numbered_lines():
        yield from rollout.events_of(place, line)
    yield from rollout.talk.end()


def session_in(meta: Json) -> str:
    """From a log's header. Hooks give a subagent at any depth the id of the session at the top."""
    thread, parent = string(meta.get("id")), string(meta.get("parent_thread_id"))
    top = parent and (string(meta.get("session_id")) or parent)
    return (parent if top == thread else top) or thread


class _Rollout:
    def __init__(self, file: TranscriptFile) -> None:
        self.talk = Conversation(NAME, file.path.name.partition(".")[0], file.modified_at())
        # Codex's own helpers, such as the one that reviews requests for approval, run no hooks.
        self.is_helper = False
        self._forked = False
        self._prompt_kinds: tuple[str, ...] = ("message:user",)
        # The line from which commands come as items. A session may outlive an upgrade.
        self._items_from: int | None = None
        self._processes = processes.Processes()
        with suppress(UnreadableTranscriptError):  # The second reading meets it, and reports it.
            self._survey(TranscriptFile(file.path))

    def events_of(self, place: int, line: Json) -> Iterator[Event]:
        talk = self.talk
        talk.timestamp = string(line.get("timestamp")) or talk.timestamp
        kind, step = _step(line)
        call_id = string(step.get("call_id") or step.get("id"))
        if kind == "turn_context":
            talk.work_in(string(step.get("cwd")))
        elif kind in self._prompt_kinds and not talk.subagent:
            yield from talk.prompt(_words(step), "")
        elif kind in ("agent_message", "AgentMessage", "message:assistant"):
            talk.reply("" if step.get("phase") == "commentary" else _words(step), "")
        elif kind in ("task_complete", "turn_aborted"):
            yield from self._end_turn(aborted=kind == "turn_aborted")
        elif kind == "compacted":
            yield from talk.compaction(_words(step), "")
        elif kind in _CALLS:
            arguments = step.get("arguments") or step.get("input") or step.get("action")
            talk.call(call_id, _tool_name(step), arguments)
        elif kind in _RESULTS:
            itemised = self._items_from is not None and place >= self._items_from
            yield from self._result(call_id, step.get("output"), itemised=itemised)
        elif kind == "CommandExecution":
            yield from talk.add(calls.completed_command(step))
        elif kind in ("FileChange", "patch_apply_end"):
            yield from self._patched(call_id, step)
        elif kind in ("McpToolCall", "mcp_tool_call_end"):
            yield from self._used_mcp(call_id, step)

    def _survey(self, file: TranscriptFile) -> None:
        introduced, turn_start = False, 0
        for place, line in file.numbered_lines(_SURVEYED):
            kind, step = _step(line)
            if kind == "session_meta" and not introduced:
                introduced = True  # A fork repeats its parent's header further down.
                self._introduce(step)
            elif kind == "task_started":
                turn_start = place
            elif kind in ("user_message", "UserMessage"):
                self._prompt_kinds = ("user_message", "UserMessage")
            elif kind == "CommandExecution" and step.get("command") and self._items_from is None:
                self._items_from = turn_start

    def _introduce(self, meta: Json) -> None:
        talk = self.talk
        thread, parent = string(meta.get("id")), string(meta.get("parent_thread_id"))
        talk.session_id = session_in(meta) or talk.session_id
        talk.subagent = thread if parent else ""
        talk.cwd = string(meta.get("cwd"))
        talk.branch = string(mapping(meta.get("git")).get("branch"))
        self.is_helper = "other" in mapping(mapping(meta.get("source")).get("subagent"))
        self._forked = bool(parent and meta.get("forked_from_id"))

    def _end_turn(self, *, aborted: bool) -> Iterator[Event]:
        for unfinished in self._processes.end_turn():
            yield from self.talk.add(unfinished)
        if aborted:
            self.talk.drop_reply()
        elif not self._forked:  # A forked subagent's earlier turns are its parent's.
            yield from self.talk.end_turn()

    def _result(self, call_id: str, output: object, *, itemised: bool) -> Iterator[Event]:
        talk, text = self.talk, text_of(output)
        call = talk.take_call(call_id)
        if call is None or text.startswith(("unsupported call", "aborted")):
            return
        name, arguments = call
        if name == calls.PATCH:
            yield from talk.add(calls.patch_call(_patch_text(arguments), text), call_id)
        elif name not in processes.TOOLS:
            given = object_in(string(arguments)) or arguments
            yield from talk.add(tool_call(name, given, text or output), call_id)
        elif not itemised:
            for ended in self._processes.result(call_id, name, arguments, output, talk.timestamp):
                yield from talk.add(ended)

    def _patched(self, call_id: str, step: Json) -> Iterator[Event]:
        name, arguments = self.talk.take_call(call_id) or ("", None)
        if step.get("success") is not False and step.get("status") in (None, "completed"):
            as_sent = _patch_text(arguments) if name == calls.PATCH else ""
            patch = as_sent or _patch_of(mapping(step.get("changes")))
            event = tool_call(calls.PATCH, {"command": patch}, string(step.get("stdout")))
            yield from self.talk.add(event, call_id)

    def _used_mcp(self, call_id: str, step: Json) -> Iterator[Event]:
        used = mapping(step.get("invocation")) or step
        result = mapping(step.get("result"))
        name = f"mcp__{string(used.get('server'))}__{string(used.get('tool'))}"
        name, _ = self.talk.take_call(call_id) or (name, None)
        if output := result.get("Ok", result if "content" in result else None):
            yield from self.talk.add(tool_call(name, used.get("arguments"), output), call_id)


def _step(line: Json) -> tuple[str, Json]:
    payload = mapping(line.get("payload"))
    if line.get("type") not in ("response_item", "event_msg"):
        return string(line.get("type")), payload
    payload = calls.item_in(line) or payload
    kind = string(payload.get("type"))
    if kind == "agent_message" and "recipient" in payload:
        return "between_agents", payload
    return f"message:{string(payload.get('role'))}" if kind == "message" else kind, payload


def _words(step: Json) -> str:
    return text_of(step.get("message") or step.get("content") or step.get("text"))


def _tool_name(step: Json) -> str:
    """As hooks spell it."""
    namespace, name = string(step.get("namespace")), string(step.get("name")) or "shell"
    if namespace.startswith("mcp__"):
        return f"{namespace.rstrip('_')}__{name.lstrip('_')}"
    return name if namespace == "functions" else namespace + name


def _patch_text(arguments: object) -> str:
    return string(object_in(string(arguments)).get("input")) or string(arguments)


def _patch_of(changes: Json) -> str:
    """A patch in the form that the model writes, from the changes that Codex reports."""
    lines = ["*** Begin Patch"]
    for path, given in sorted(changes.items()):
        change = mapping(given)
        verb = _PATCH_VERBS.get(string(change.get("type")), "Update")
        lines.append(f"*** {verb} File: {path}")
        if moved := string(change.get("move_path")):
            lines.append(f"*** Move to: {moved}")
        if verb == "Add":
            lines += [f"+{line}" for line in string(change.get("content")).splitlines()]
        lines += string(change.get("unified_diff")).splitlines()
    return "\n".join([*lines, "*** End Patch"])
