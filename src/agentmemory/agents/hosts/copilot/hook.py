"""Copilot CLI. Its hooks carry no reply and no summary, so those are read from its log."""

import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from agentmemory.agents import payloads, questions
from agentmemory.agents.hosts.copilot import calls, log
from agentmemory.agents.json_parts import mapping, object_in, string
from agentmemory.agents.payloads import HookEvent, Host, Payload, text_of
from agentmemory.agents.transcript_tail import last_bytes
from agentmemory.common.events import REPLY, SESSION_START

_Reader = Callable[[Payload], HookEvent | None]

_LIMIT = 10_000
# Copilot writes its log in batches, so a turn's last lines may come just after the hook starts.
_LOG_LAG_SECONDS = 0.5
# These bound the hook's time in a long session, and in a long history.
_TAIL_BYTES = 2_000_000
_SESSIONS_SEARCHED = 10


def _session_start(payload: Payload) -> HookEvent:
    # Copilot does not keep the note with the session, so a resumed one has lost it.
    source = "clear" if payload.get("source") == "resume" else "startup"
    return HookEvent(SESSION_START, {"source": source})


def _tool_use(payload: Payload) -> HookEvent | None:
    tool, arguments = text_of(payload, "tool_name") or "", payload.get("tool_input")
    error = text_of(payload, "error")
    text = error or string(mapping(payload.get("tool_result")).get("text_result_for_llm"))
    session = _session(payload)
    if session is None:
        return None
    if tool in calls.SHELL_FOLLOWERS and calls.has_ended(text):
        followed, _ = _follow(str(log.sessions_folder() / session / log.LOG_NAME))
        event = followed.ending(arguments, text)
    else:
        event = calls.tool_call(tool, arguments, text, failed=error is not None)
    subagent = text_of(payload, "agent_id")
    return event and log.by_subagent(event, subagent)._replace(session_id=session)


def _before_tool(payload: Payload) -> HookEvent | None:
    event, session = questions.before_tool(payload), _session(payload)
    return event._replace(session_id=session) if event and session else None


def _prompt(payload: Payload) -> HookEvent | None:
    """A subagent's task comes as a prompt, whose answer can carry its note."""
    if "parent_agent_id" not in payload:
        return calls.prompt(payload.get("prompt"))
    event, session = questions.subagent_start(payload), _session(payload)
    return event._replace(session_id=session) if event and session else None


def _last_reply(payload: Payload) -> HookEvent | None:
    turn = _last_turn(payload)
    return turn[-1] if turn and turn[-1].hook_type == REPLY else None


def _catch_up(name: str, payload: Payload) -> list[HookEvent]:
    if name != "Stop" or not _is_copilot(payload) or "parent_agent_id" in payload:
        return []
    return [event for event in _last_turn(payload) if event.hook_type != REPLY]


def _last_turn(payload: Payload) -> list[HookEvent]:
    """The events of the turn that has just ended for which there is no hook."""
    path = text_of(payload, "transcript_path")
    _wait_for_log(path, text_of(payload, "timestamp") or "")
    _, events = _follow(path)
    earlier_replies = [at for at, event in enumerate(events[:-1]) if event.hook_type == REPLY]
    return events[max(earlier_replies, default=-1) + 1 :]


def _follow(path: str | None) -> tuple[log.SessionLog, list[HookEvent]]:
    """The log's state at its end, and its recent events for which there is no hook."""
    followed, lines = log.SessionLog(), last_bytes(path, _TAIL_BYTES).split(b"\n")
    found = [each for line in lines for each in followed.follow(object_in(line))]
    return followed, [event for event, has_hook in found if not has_hook]


@lru_cache(maxsize=1)  # One run of the hook asks twice.
def _wait_for_log(path: str | None, moment: str) -> None:
    """Wait for a line from the hook's own moment: Copilot logs that it starts a hook."""
    deadline = time.monotonic() + _LOG_LAG_SECONDS
    while time.monotonic() < deadline:
        _, stamped, rest = last_bytes(path, 400).rpartition(b'"timestamp":"')
        if stamped and rest.decode(errors="replace") >= moment:
            return
        time.sleep(0.02)


def _session(payload: Payload) -> str | None:
    """The user's session. A subagent's payload names only its parent, which may be another."""
    parent = text_of(payload, "parent_agent_id")
    if parent is None:
        return text_of(payload, "session_id")
    if (log.sessions_folder() / parent).is_dir():
        return parent
    logs = log.sessions_folder().glob(f"*/{log.LOG_NAME}")
    newest = sorted(logs, key=lambda path: -path.stat().st_mtime)[:_SESSIONS_SEARCHED]
    mark = f'"agentId":"{parent}"'.encode(errors="replace")
    holders = (path for path in newest if mark in last_bytes(str(path), _TAIL_BYTES))
    return next((path.parent.name for path in holders), None)


def _not_in_subagents(read: _Reader) -> _Reader:
    return lambda payload: None if "parent_agent_id" in payload else read(payload)


def _not_in_vs_code(read: _Reader) -> _Reader:
    return lambda payload: read(payload) if _is_copilot(payload) else None


def _is_copilot(payload: Payload) -> bool:
    """VS Code runs Copilot's hook files too, but it is captured through Claude Code's."""
    transcript = text_of(payload, "transcript_path") or log.LOG_NAME
    return "hookEventName" not in payload and transcript.endswith(log.LOG_NAME)


def _reply(event_name: str, context: str) -> list[dict[str, Any]] | None:
    """A progress line is shown to the user, and is no part of the answer."""
    if not context:
        return None
    shown = {"type": "progress", "message": payloads.shown_line(context)}
    denial = event_name == "PreToolUse" and questions.standard_denial(event_name, context)
    return [shown, denial or {"additionalContext": context}]


_READERS: dict[str, _Reader] = {
    "SessionStart": _not_in_subagents(_session_start),
    "UserPromptSubmit": _prompt,
    "PreToolUse": _before_tool,
    "PostToolUse": _tool_use,
    "PostToolUseFailure": _tool_use,
    # Nothing fires after a compaction and this takes no context, so the note waits for a prompt.
    "PreCompact": _not_in_subagents(lambda _: HookEvent(SESSION_START, {"source": "compact"})),
    "Stop": _not_in_subagents(_last_reply),
    "SessionEnd": _not_in_subagents(payloads.session_end),
}

HOST = Host(
    name="copilot",
    readers={name: _not_in_vs_code(read) for name, read in _READERS.items()},
    context_limits=dict.fromkeys(
        ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"),
        _LIMIT,
    ),
    reply=_reply,
    catch_up=_catch_up,
    matchers={"PreToolUse": "Bash|Edit|Write"},
)
