"""Decides whether a tool call failed, and finds the line that says why."""

import re
from dataclasses import dataclass

from agentmemory.common.text import head_and_tail, one_line
from agentmemory.common.tool_calls import shell
from agentmemory.common.tool_calls.call import ToolCall
from agentmemory.store.record import short_hash

_SCANNED = 12_000
_NEVER_RAN = re.compile(
    r"doesn't want to proceed|Sibling tool call errored|Cancelled: parallel tool call"
    r"|(?:interrupted|rejected|aborted|cancell?ed) by (?:the )?user|User rejected"
    r"|\[Operation Cancelled\]"
)
_IN_BACKGROUND = re.compile(r"(?i)running in (?:the )?background|Process running with session ID")
_TALLY = re.compile(
    r"(?<![\w.])\d{1,7} "
    r"(?:(?:doc)?tests?|examples?|passed|passing|failed|failing|failures?|errors?)\b"
)
_RED = re.compile(r"[1-9]\d* (?:fail|error)")
# A pipe into `tail` hides the exit code, so a check's last words decide.
_RED_ENDING = re.compile(
    r"(?m)^(?:\*\* \(|FAILED\b|FAIL\b|BUILD FAIL|error(?:\[\w+\])?: |make.*\*\*\*"
    r"|npm (?:ERR!|error)|Total errors: [1-9]|Halting VM with exit status [1-9])|: error[: ]"
)
_GAVE_UP = re.compile(
    r"(?m)^(?:fatal: |error: |Traceback \(most recent|npm (?:ERR!|error) )|: command not found$"
)
_WRAPPER = re.compile(
    r"(?im)</?tool_use_error>|^Output:\s*|^(?:Exit code|Wall time|Chunk ID|Process exited|Command:"
    r"|Directory:|Original token count|Process Group PGID|Error: \(none\)|Signal:).*"
)
_DECORATION = " \t│┃|✘✖×❌>"
# From the most telling kind of line to the least.
_CAUSES = tuple(
    re.compile(pattern)
    for pattern in (
        r"\*\* \(\w|E {2,}\S|(?:\w+\.)*[A-Z]\w*(?:Error|Exception)(?: \[\w+\])?:|panic:|Assertion "
        r"|(?i:fatal|error)(?:\[\w+\])?: |\[ERROR\] |npm (?:ERR!|error) (?!code)|--- FAIL"
        r"|\S+:? (?:- )?(?:fatal )?error[: ]+\S|thread '.*panicked|! \[(?:remote )?rejected",
        r"(?i:.{0,200}?\b(?:failed|cannot|can't|could not|not found|no such|denied|refused"
        r"|unable to|invalid|timed out|already in use|does not exist)\b)",
        r"\S+\.\w+:\d+:",
    )
)
_LOCATED = re.compile(r"\S+\.\w+:\d+:|\[[A-Z]\] ")
_ASSERTION = re.compile(r"(?i)assert|expect\(|expected .* to|match \(=\) failed")
_FAILED_TEST = re.compile(r"(?m)^ *(?:\d+\) |FAILED |FAIL:? +|● |_{3,} )(.{3,160})")
_VARIABLE = re.compile(
    r"(?:(?<=branch )|(?<=branch ')|(?<=refspec )|(?<=remote ref ))[\w./-]*\w"
    r"|(?<=\] )\s*[\w./-]+ -> [\w./-]+"
    r"|(?<![\w@./\\~:-])(?:\w+://\S+|(?:[A-Za-z]:)?[\w.~-]*(?:[\\/][A-Za-z_.][\w.@~-]*)"
    r"[\w./\\@~-]*|[\w.-]+\.[a-z]{1,4}(?=[:(]\d))"
    r"|\b(?:0x[0-9a-f]+|[0-9a-f]{8}-[0-9a-f-]{27}|(?=[a-f]*\d)[0-9a-f]{7,64}"
    r"|\d+(?:\.\d+)*[a-z]{0,2})\b"
)


@dataclass(frozen=True)
class Failure:
    cause: str
    """The line of output that says what went wrong; empty if the command printed nothing."""
    tally: str
    fingerprint: str
    """Equal for the same error in another folder, on another branch or at another line."""


def never_ran(call: ToolCall) -> bool:
    """The user or the host stopped the call, which says nothing about the code."""
    return call.reported_error and bool(_NEVER_RAN.search(call.output[:300]))


def outcome_unknown(call: ToolCall) -> bool:
    return never_ran(call) or bool(_IN_BACKGROUND.search(call.output[:200]))


def tally(output: str) -> str:
    """A test runner's closing count, such as `12 tests, 1 failure`."""
    lines = [found for line in output[-500:].splitlines() if (found := _TALLY.findall(line))]
    return ", ".join(lines[-1]) if lines else ""


def find_failure(call: ToolCall) -> Failure | None:
    step = shell.main_step(call.command)
    counted = tally(call.output) if step and step.is_check else ""
    if not _failed(call, step, counted):
        return None
    text = _WRAPPER.sub("", head_and_tail(call.output, _SCANNED))
    if "\\n\\n" in text:  # Some commit hooks print their newlines escaped.
        text = text.replace("\\n", "\n")
    cause = one_line(_cause(text), 240)
    if counted and _TALLY.match(cause.lstrip("= ")):
        cause = ""  # The count alone does not say what went wrong.
    identity = _VARIABLE.sub("#", cause)
    if _ASSERTION.search(cause) and (test := _FAILED_TEST.search(text)):
        identity += test[1]  # One failed assertion reads like any other.
    return Failure(cause, counted if _RED.search(counted) else "", cause and short_hash(identity))


def variable_parts(cause: str) -> list[str]:
    """The paths, branch names and numbers that the fingerprint ignores, in order."""
    return _VARIABLE.findall(cause)


def _failed(call: ToolCall, step: shell.Step | None, counted: str) -> bool:
    if never_ran(call):
        return False
    if call.exit_code == 1 and step and step.action in ("grep", "rg", "diff", "test", "["):
        return False  # Their way of answering "no".
    if call.reported_error or call.exit_code:
        return True
    if step is None or step.only_looks:
        return False
    if step.is_check:
        return bool(_RED.search(counted) if counted else _RED_ENDING.search(call.output[-3000:]))
    # Codex's hook gives the output with no exit code.
    return call.exit_code is None and bool(_GAVE_UP.search(call.output[-1500:]))


def _cause(text: str) -> str:
    lines = [line for raw in text.splitlines() if (line := raw.strip(_DECORATION)[:300])]
    if "Traceback (most recent call last):" in lines:
        raised = [line for line in lines if _CAUSES[0].match(line)]
        return raised[-1] if raised else lines[-1]
    places = (n for pattern in _CAUSES for n, line in enumerate(lines) if pattern.match(line))
    place = next(places, 0)
    cause, *rest = lines[place:] or [""]
    if cause.endswith(":") and rest:
        located = next((line for line in rest if _LOCATED.match(line)), "")
        tagged = rest[0].startswith("[") and rest[0].endswith("]")
        cause += f" {rest[0]} {located}" if tagged else f" {rest[0]}"
    return re.sub(r"^(?:E {2,}|\*\* )", "", cause)
