"""One view of a tool call, whichever agent made it and however its hook spelled it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import Any

from agentmemory.common.tool_calls.arguments import (
    first_text,
    plain_keys,
    read_arguments,
)
from agentmemory.common.tool_calls.results import read_result


class ToolKind(StrEnum):
    """Each value is the type that the observation gets."""

    COMMAND = "command_run"
    READ = "file_read"
    WRITE = "file_write"
    EDIT = "file_edit"
    SEARCH = "search"
    WEB = "web_fetch"
    SUBAGENT = "subagent"
    PLAN = "task"
    CHAT = "conversation"
    OTHER = "other"


# Matched in order against the name in lower snake case.
_KINDS = (
    (ToolKind.CHAT, r"^conversation$"),
    (ToolKind.PLAN, r"todos?|update_plan|plan_mode|task_(?:create|update|list|get|boundary)"),
    (ToolKind.OTHER, r"(?:task|bash|terminal)_(?:output|stop)|write_stdin|command_status|kill"),
    (ToolKind.WEB, r"fetch|webfetch|websearch|https?|web|url"),
    (ToolKind.SEARCH, r"grep|search|glob|find|ls|list_(?:dir|directory|files)"),
    (ToolKind.COMMAND, r"bash|shell|powershell|exec|execute|run|terminal|command"),
    (ToolKind.EDIT, r"edit|multiedit|update|patch|replace"),
    (ToolKind.WRITE, r"write|create"),
    (ToolKind.READ, r"read|view"),
    (ToolKind.SUBAGENT, r"task|agent|subagent"),
)
_FILE_KINDS = (ToolKind.READ, ToolKind.WRITE, ToolKind.EDIT)
_SUBJECT_KEYS = ("pattern", "query", "url", "description", "subject", "skill", "prompt", "dirpath")
_NEW_TEXT_KEYS = ("newstring", "newstr", "newtext", "replacementcontent", "content", "codecontent")
_OLD_TEXT_KEYS = ("oldstring", "oldstr", "oldtext", "targetcontent")


@dataclass(frozen=True)
class ToolCall:
    name: str
    kind: ToolKind
    arguments: Mapping[str, Any]
    """Keyed in lower case without underscores, so `file_path` and `filePath` are one key."""
    command: str
    patch: str
    """The text of an edit that came as a patch."""
    paths: tuple[str, ...]
    output: str
    exit_code: int | None
    reported_error: bool
    running: bool
    cancelled: bool
    """The user or the host stopped it, which says nothing about the code."""

    @property
    def subject(self) -> str:
        """What the call was about: its command, file, pattern or address."""
        if self.kind in _FILE_KINDS:
            return ", ".join(self.paths)
        return self.command or first_text(
            self.arguments, (*_SUBJECT_KEYS, "directorypath", "input")
        )

    @property
    def replacements(self) -> list[tuple[str, str]]:
        """The old and new text of each change in an edit or a write."""
        if self.kind not in (ToolKind.EDIT, ToolKind.WRITE):
            return []
        several = self.arguments.get("edits") or self.arguments.get("replacementchunks")
        changes = several if isinstance(several, list) else [self.arguments]
        keyed = (plain_keys(change) for change in changes if isinstance(change, dict))
        pairs = (
            (first_text(each, _OLD_TEXT_KEYS), first_text(each, _NEW_TEXT_KEYS)) for each in keyed
        )
        return [pair for pair in pairs if any(pair)]

    @property
    def added_lines(self) -> list[str]:
        """The lines that an edit or a write brought in."""
        added = [line[1:].strip() for line in self.patch.splitlines() if line.startswith("+")]
        for before, after in self.replacements:
            old = {line.strip().rstrip(",") for line in before.splitlines()}
            new = map(str.strip, after.splitlines())
            added += [line for line in new if line and line.rstrip(",") not in old]
        return added


def read_tool_call(name: str, tool_input: object, tool_output: object, failed: bool) -> ToolCall:
    arguments, kind = read_arguments(tool_input), _kind_of(name)
    command, paths = arguments.command if kind is ToolKind.COMMAND else "", arguments.paths
    if command.startswith("apply_patch"):
        kind, command = ToolKind.EDIT, ""
    if (kind in _FILE_KINDS and not paths) or (kind is ToolKind.COMMAND and not command):
        kind = ToolKind.OTHER  # Such as `create_issue` or `run_query` from an MCP server.
    result = read_result(
        tool_output,
        failed,
        is_file=kind is ToolKind.READ,
        is_command=kind is ToolKind.COMMAND or bool(arguments.patch),
    )
    return ToolCall(
        name=name,
        kind=kind,
        arguments=arguments.fields,
        command=command,
        patch=arguments.patch,
        paths=paths,
        **result._asdict(),
    )


@lru_cache(maxsize=512)
def _kind_of(name: str) -> ToolKind:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[^A-Za-z]+", "_", name.rpartition("__")[2]).lower()
    for kind, pattern in _KINDS:
        if re.search(rf"(?<![a-z])(?:{pattern})(?![a-z])", words):
            return kind
    return ToolKind.OTHER
