"""Reads a tool's result: its text, its exit code, and whether it ran to an end.

Our adapters send `{"output", "exit_code"}`. Other clients' hooks, and older records,
hold what the agent itself wrote, so those shapes are read too.
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from agentmemory.common.json_values import as_text
from agentmemory.common.tool_calls.arguments import from_json_text

_OUTPUT_KEYS = ("stdout", "stderr", "output", "llmContent", "text", "content", "result", "file")
_ANSI = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_EXIT_LINE = re.compile(
    r"(?im)^\W*(?:exit code:?|(?:the )?(?:process|command) (?:exited|failed) with (?:exit )?code:?)"
    r" (-?\d{1,10})\b\.?[ \t]*$\n?"
)
_HEADER = re.compile(
    r"\A(?:(?:Chunk ID|Wall time|Original token count|Total output lines|Script |Command:|Exit code"
    r"|Directory:|Process (?:exited|running))[^\n]*\n)*Output:\s*"
)
_WRAPPER = re.compile(
    r"(?m)</?(?:tool_use_error|untrusted_context|persisted-output)>\n?"
    r"|^(?:Process Group PGID:|Error: \(none\)|Signal: ).*\n?"
)
_WRAPPER_MARKS = ("_error>", "_context>", "-output>", " PGID:", "Error: (none)", "Signal: ")
_CANCELLED = re.compile(
    r"doesn't want to (?:proceed|take)|Sibling tool call errored|Cancelled: parallel tool call"
    r"|(?i:(?:interrupted|rejected|aborted|cancell?ed) by (?:the )?user)|User rejected"
    r"|\[Operation Cancelled\]|^Permission (?:to use|for this)|^Tool permission request failed"
    r"|^(?:PreToolUse|BeforeTool)\S* hook|blocked by (?:a |\w+ )?hook"
)
_RUNNING = re.compile(
    r"(?im)^(?:Command (?:is )?running in (?:the )?background|(?:Process|Script) running with )"
)


class Result(NamedTuple):
    output: str
    exit_code: int | None = None
    reported_error: bool = False
    running: bool = False
    cancelled: bool = False


def read_result(value: object, failed: bool, *, is_file: bool, is_command: bool) -> Result:
    """`failed` is the host's own word. A file's text is never taken for a wrapper."""
    given = value
    if not is_file and isinstance(given, str) and given.startswith('{"'):
        given = from_json_text(given)
    fields = given if isinstance(given, dict) else {}
    text = _text(given)
    if "\x1b" in text:
        text = _ANSI.sub("", text)
    # A command that prints `{"error": ...}` has not itself failed.
    flagged = isinstance(value, dict) and any(map(fields.get, ("error", "is_error", "isError")))
    cancelled = (failed or flagged) and bool(_CANCELLED.search(text[:300]))
    if not is_command:
        text = _without_wrappers(text) if failed else text
        return Result(text, None, failed or flagged, cancelled=cancelled)
    text = text.replace("\r\n", "\n")
    running = any(map(fields.get, ("running", "backgroundTaskId"))) or _RUNNING.search(text[:200])
    code = _exit_field(fields)
    if fields.get("interrupted") is False:
        # Claude Code's shape for a success. With an interpretation, the code was 1 and excused.
        is_zero = not (failed or running or fields.get("returnCodeInterpretation"))
        text, code = _without_wrappers(text), 0 if code is None and is_zero else code
    elif code is None:
        text, code = _unwrapped(text)
    cancelled = cancelled or fields.get("interrupted") is True
    return Result(text, code, failed or flagged, bool(running), cancelled)


def _text(result: object) -> str:
    if isinstance(result, list):
        return "\n".join(filter(None, map(_text, result)))
    if not isinstance(result, dict):
        return as_text(result)
    if result.get("type") == "image":
        return ""
    known = [result[key] for key in (*_OUTPUT_KEYS, "error") if key in result]
    return _text(known) if known else as_text(result)


def _exit_field(fields: Mapping[str, Any]) -> int | None:
    for holder in (fields, fields.get("metadata")) if fields else ():
        for key in ("exit_code", "exitCode", "returncode", "exit"):
            if isinstance(holder, Mapping) and type(code := holder.get(key)) is int:
                return code
    return None


def _without_wrappers(text: str) -> str:
    # The pattern is slow to search for, and seldom there.
    return _WRAPPER.sub("", text) if any(map(text.__contains__, _WRAPPER_MARKS)) else text


def _unwrapped(text: str) -> tuple[str, int | None]:
    """The command's own output, and the exit code that the host wrote before or after it."""
    text = _without_wrappers(text)
    stated = _EXIT_LINE.search(text, 0, 200) or _EXIT_LINE.search(text, max(len(text) - 120, 0))
    if stated:
        text = text[: stated.start()] + text[stated.end() :]
    text = _HEADER.sub("", text)
    if not stated and text.startswith("{") and '"exit_code"' in text:
        return _printed_results(text)
    return text, int(stated[1]) if stated else None


def _printed_results(text: str) -> tuple[str, int | None]:
    """A script that runs commands may print each one's result as a line of JSON."""
    results = [from_json_text(line) for line in text.splitlines() if line.strip()]
    if not all(isinstance(each, dict) and "output" in each for each in results):
        return text, None
    stated = re.findall(r'(?<!\\)"exit_code": ?(-?\d{1,10})', text)

    return _ANSI.sub("", _text(results)), max(map(int, stated), key=abs, default=None)
