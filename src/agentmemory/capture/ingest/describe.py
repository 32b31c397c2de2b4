"""Says in plain words what one event was, with no language model."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from agentmemory.capture.outcomes.commits import commits_made
from agentmemory.capture.outcomes.outcome import Outcome, Status, outcome_of
from agentmemory.common import events
from agentmemory.common.json_values import as_text
from agentmemory.common.paths import relative_path
from agentmemory.common.text import head_and_tail, listed, one_line
from agentmemory.common.tool_calls import programs, shell
from agentmemory.common.tool_calls.call import ToolCall, ToolKind
from agentmemory.common.tool_calls.step import Step

_TITLE = 120
_NARRATIVE = 400
_FILE_VERBS = {ToolKind.READ: "Read", ToolKind.WRITE: "Wrote", ToolKind.EDIT: "Edited"}
_IMPORTANCE = {
    ToolKind.READ: 2,
    ToolKind.SEARCH: 2,
    ToolKind.OTHER: 4,
    ToolKind.PLAN: 4,
    ToolKind.WEB: 4,
    ToolKind.COMMAND: 5,
    ToolKind.SUBAGENT: 5,
    ToolKind.CHAT: 5,
    ToolKind.WRITE: 6,
    ToolKind.EDIT: 6,
}
# Hook type: observation type, title prefix, importance, and the keys that may hold its words.
_MESSAGES = {
    events.PROMPT: ("conversation", "", 7, ("prompt", "userPrompt", "message", "text", "content")),
    events.REPLY: ("conversation", "Replied: ", 6, ("message", "text", "content")),
    events.COMPACTION: ("conversation", "Compacted: ", 5, ("summary",)),
    "subagent_stop": ("subagent", "Subagent reported: ", 4, ("last_message",)),
    "task_completed": ("task", "Completed: ", 6, ("task_subject", "task_description")),
    "notification": ("notification", "Notified: ", 2, ("message", "title")),
}
_BOOKKEEPING = re.compile(
    r"pre_|session_|step_|llm_|config_|permission_|subagent_|notification|reasoning|retry|stop$"
)


@dataclass(frozen=True)
class Description:
    type: str
    title: str
    importance: int
    narrative: str = ""
    subtitle: str | None = None
    facts: list[str] = field(default_factory=list)
    concepts: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    bookkeeping: bool = False
    """Kept for replay, but of no use to a search."""


def message_text(hook_type: str, data: Mapping[str, Any]) -> str:
    """The words of an event that is not a tool call."""
    if hook_type not in _MESSAGES:
        return as_text(dict(data))
    words = next((as_text(data[key]) for key in _MESSAGES[hook_type][3] if data.get(key)), "")
    if hook_type == events.COMPACTION:
        # Claude Code puts its working notes first and says it all again under this heading.
        return words.partition("\nSummary:\n")[2] or words
    return words


def describe_message(hook_type: str, text: str) -> Description:
    name = one_line(hook_type.replace("_", " ").capitalize(), 60)
    kind, prefix, importance, _ = _MESSAGES.get(hook_type, ("other", f"{name}: ", 3, ()))
    routine = not text or (hook_type != "subagent_stop" and bool(_BOOKKEEPING.match(hook_type)))
    return Description(
        type=kind,
        title=one_line(prefix + text, _TITLE) if text else name,
        importance=1 if routine else importance,
        narrative=head_and_tail(text, 5 * _NARRATIVE),
        bookkeeping=routine,
    )


def describe_call(call: ToolCall, cwd: str) -> Description:
    searched_folder = call.kind is ToolKind.SEARCH
    paths = [path for path in call.paths[:50] if not searched_folder or PurePosixPath(path).suffix]
    files = [relative_path(path, cwd) for path in paths]
    outcome = outcome_of(call)
    step = outcome.step
    title, importance = _headline(call, outcome, files)
    if outcome.failed:
        title = f"{_what_failed(call, outcome, files)} failed: {_reason(call, outcome)}"
        # A mistyped path or a stale edit is over in seconds; a failing command is a finding.
        importance = 8 if step and not step.only_looks else 4
    elif outcome.status is Status.CANCELLED:
        title, importance = f"Cancelled: {call.name} {call.subject}", 2
    # An edit that the user refused changed no file.
    is_undone = outcome.status is Status.CANCELLED and call.kind in _FILE_VERBS
    purpose = call.arguments.get("description")
    return Description(
        type="error" if outcome.failed else "other" if is_undone else call.kind.value,
        title=one_line(title, _TITLE),
        importance=importance,
        narrative=_narrative(call, outcome, cwd),
        subtitle=one_line(purpose, _TITLE) if isinstance(purpose, str) and purpose else None,
        facts=[fact for fact in (outcome.cause.text, outcome.tally) if fact and outcome.failed],
        concepts=_concepts(call, step, files),
        files=files,
    )


def _what_failed(call: ToolCall, outcome: Outcome, files: list[str]) -> str:
    if outcome.step is None:
        return f"{call.name} {listed(files, 1)}".strip()
    if programs.SETS_THE_SCENE.fullmatch(outcome.step.action):
        return one_line(call.command, 60)
    if outcome.step_is_certain:
        return outcome.step.action
    steps = shell.working_steps(call.command) or shell.steps(call.command)
    return one_line(" && ".join(dict.fromkeys(step.action for step in steps)), 60)


def _reason(call: ToolCall, outcome: Outcome) -> str:
    found = " — ".join(part for part in (outcome.tally, outcome.cause.text) if part)
    return found or (f"exit code {call.exit_code}" if call.exit_code else "no cause shown")


def _headline(call: ToolCall, outcome: Outcome, files: list[str]) -> tuple[str, int]:
    importance = _IMPORTANCE[call.kind]
    if outcome.step:
        return _command_headline(call, outcome, outcome.step)
    if call.kind in _FILE_VERBS:
        return f"{_FILE_VERBS[call.kind]} {listed(files, 3)}", importance
    if call.kind is ToolKind.CHAT:
        return call.subject or call.output or call.name, importance
    if not call.subject:
        return f"Used {call.name}", importance
    searched = "Fetched" if call.subject.startswith("http") else "Searched the web for"
    verbs = {
        ToolKind.SEARCH: "Searched for",
        ToolKind.WEB: searched,
        ToolKind.SUBAGENT: "Delegated:",
    }
    return f"{verbs.get(call.kind, call.name + ':')} {call.subject}", importance


def _command_headline(call: ToolCall, outcome: Outcome, step: Step) -> tuple[str, int]:
    if commits := commits_made(call):
        return f"Committed {commits[-1].sha}: {commits[-1].subject}", 8
    if outcome.status is Status.RUNNING:
        return f"Started {shell.tidy(call.command)}", 3
    if step.is_check and outcome.status is Status.PASSED:
        return f"{step.action} passed" + (f": {outcome.tally}" if outcome.tally else ""), 5
    return f"Ran {shell.tidy(call.command)}", 2 if step.only_looks else 4 if step.is_check else 5


def _narrative(call: ToolCall, outcome: Outcome, cwd: str) -> str:
    subject = relative_path(call.subject, cwd) or as_text(dict(call.arguments))
    if outcome.failed:
        detail = outcome.cause.text
    elif call.kind in (ToolKind.EDIT, ToolKind.WRITE):
        detail = " ".join(call.added_lines[:40])
    elif call.kind is ToolKind.COMMAND and len(call.output) > _NARRATIVE:
        detail = " ".join([one_line(call.output, 150), *call.output[-200:].split()[1:]])
    else:
        detail = call.output
    parts = (one_line(subject, _NARRATIVE // 2), one_line(detail, _NARRATIVE))
    return " → ".join(dict.fromkeys(filter(None, parts)))


def _concepts(call: ToolCall, step: Step | None, files: list[str]) -> list[str]:
    if step:
        return [] if step.only_looks else [step.action]
    if call.kind not in (ToolKind.EDIT, ToolKind.WRITE):
        return []
    names = (PurePosixPath(path.replace("\\", "/")).name.partition(".")[0] for path in files[:5])
    return [name for name in dict.fromkeys(names) if name]
