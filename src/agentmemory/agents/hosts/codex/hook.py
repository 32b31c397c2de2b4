"""Codex. Its hooks give no exit code and pass over some commands, so its transcript fills in."""

import time
from collections.abc import Iterator

from agentmemory.agents import payloads, questions
from agentmemory.agents.hosts.codex import calls
from agentmemory.agents.json_parts import Json, mapping, string, text_of
from agentmemory.agents.payloads import HookEvent, Host, Payload, whole_number
from agentmemory.agents.transcript_tail import last_bytes, last_lines
from agentmemory.common.clock import from_millis, to_iso
from agentmemory.common.tool_calls.arguments import read_arguments

# Codex keeps about 2,500 tokens.
_LIMIT = 7_500
# Codex writes its transcript from another thread, so a line can be a moment behind its hook.
_WAITS = (0.0, 0.02, 0.06)
# More would leave no time to spool the turn's own event when the server hangs. An import gets them.
_MOST_CAUGHT_UP = 5


def _after_tool(payload: Payload) -> HookEvent | None:
    name, response = payloads.tool_name(payload), payload.get("tool_response")
    if name not in (calls.SHELL, calls.PATCH) or not isinstance(response, str):
        return payloads.tool_use(payload)
    arguments = read_arguments(payload.get("tool_input"))
    if name == calls.PATCH:
        return payloads.from_hook(payload, calls.patch_call(arguments.patch, response))
    line = _completion(payload)
    result = calls.Result(response, calls.exit_code_of(calls.item_in(line)))
    event = calls.command_call(arguments.command, result)
    # With the transcript's time, a second delivery or an import is the very same event.
    return payloads.from_hook(payload, event._replace(at=string(line.get("timestamp")) or None))


def _completion(payload: Payload) -> Json:
    """The transcript's line on the end of this command, or an empty one."""
    path, call_id = (payloads.text_of(payload, key) for key in ("transcript_path", "tool_use_id"))
    for wait in _WAITS if call_id else ():
        time.sleep(wait)
        for line in last_lines(path, '"CommandExecution"', str(call_id)):
            if calls.item_in(line).get("id") == call_id:
                return line
        if b'"item_completed"' not in last_bytes(path, 256_000):
            break  # Older versions write no such lines.
    return {}


def _catch_up(name: str, payload: Payload) -> list[HookEvent]:
    path = payloads.text_of(payload, "agent_transcript_path", "transcript_path")
    if name in ("Stop", "SubagentStop", "SessionEnd"):
        ended = _ended_in_background(path)
        failures_first = sorted(ended, key=lambda one: not one.data["tool_output"].get("exit_code"))
        return sorted(failures_first[:_MOST_CAUGHT_UP], key=lambda one: one.at or "")
    if name == "SessionStart" and payload.get("source") == "compact":
        for line in last_lines(path, '"compacted"'):
            if line.get("type") == "compacted":
                message = text_of(mapping(line.get("payload")).get("message"))
                summary = payloads.compact_summary({"compact_summary": message})
                return [summary._replace(at=string(line.get("timestamp")))] if summary else []
    return []


def _ended_in_background(path: str | None) -> Iterator[HookEvent]:
    """The commands since the turn before this one that outlasted their call, newest first.

    Codex runs a hook for one only if the model asks for its result. The server drops those by id.
    """
    ended: list[tuple[str, HookEvent]] = []
    turns = 0
    for line in last_lines(path):
        step, moment = mapping(line.get("payload")), string(line.get("timestamp"))
        kind, item = string(step.get("type")), calls.item_in(line)
        if item.get("type") == "CommandExecution" and (event := calls.completed_command(item)):
            if started := whole_number(step.get("started_at_ms")):
                ended.append((to_iso(from_millis(started)), event._replace(at=moment)))
        elif kind.endswith("_call_output"):
            yield from (event for started, event in ended if started < moment)  # ISO times
            ended = []
        elif kind == "task_started" and (turns := turns + 1) == 2:
            return


HOST = Host(
    name="codex",
    readers={
        "SessionStart": payloads.session_start,
        "UserPromptSubmit": payloads.prompt,
        "PreToolUse": questions.before_tool,
        "PostToolUse": _after_tool,
        "SubagentStart": questions.subagent_start,
        "SubagentStop": payloads.subagent_stop,
        "Stop": payloads.last_message,
        "SessionEnd": payloads.session_end,
    },
    context_limits=dict.fromkeys(
        ("SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"), _LIMIT
    ),
    reply=questions.standard_reply,
    catch_up=_catch_up,
    matchers={"PreToolUse": f"{calls.SHELL}|{calls.PATCH}"},
)
