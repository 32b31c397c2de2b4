"""The end of a command that Claude Code ran in the background.

It is told by a notification, by a call that asks for the task's output, or by both. Either gives
the same event, under one id, so the server keeps the first.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

from agentmemory.agents.json_parts import Json, mapping, mappings, string, text_of
from agentmemory.agents.payloads import HookEvent, shell_output, tool_call, whole_number
from agentmemory.agents.transcript_tail import last_bytes, last_lines
from agentmemory.common.events import TOOL_FAILURE
from agentmemory.common.prompts import tagged

_POLLS = ("TaskOutput", "BashOutput")
_STARTED = r"Command (?:running in background|.{0,80}background\w*) .{0,20}ID: (\w+)"
_MOST_OUTPUT = 64_000


class Ending(NamedTuple):
    task_id: str
    # None while the task runs, and when it was stopped.
    exit_code: int | None
    output: str = ""
    call_id: str = ""

    def event(self, name: str, arguments: object) -> HookEvent | None:
        """Given the call that started the task."""
        if self.exit_code is None:
            return None
        event = tool_call(name, arguments, shell_output(self.output, self.exit_code))
        kind = TOOL_FAILURE if self.exit_code else event.hook_type
        return event._replace(hook_type=kind, event_id=f"task-{self.task_id}")


def task_started(response: object) -> str:
    """The id of the task that a command's result announces, as fields or as text."""
    stated = re.match(_STARTED, string(response))
    return stated[1] if stated else string(mapping(response).get("backgroundTaskId"))


def notified(prompt: str) -> list[Ending]:
    """The commands whose end a prompt announces."""
    if not prompt.lstrip().startswith("<task-notification>"):
        return []
    endings = []
    for text in prompt.split("</task-notification>"):
        summary, task_id = tagged(text, "summary"), tagged(text, "task-id")
        stated = re.search(r"exit code (-?[0-9]{1,10})\)?\Z", summary[-40:])
        if stated and task_id and tagged(text, "status") in ("completed", "failed"):
            output = _output_in(tagged(text, "output-file"), task_id)
            endings.append(Ending(task_id, int(stated[1]), output, tagged(text, "tool-use-id")))
    return endings


def polled(name: str, response: object) -> Ending | None:
    """What a call that asks after a background command learned. None for any other call."""
    task = mapping(mapping(response).get("task", response))
    task_id = string(task.get("task_id") or task.get("shellId"))
    if name not in _POLLS or not task_id or task.get("task_type", "local_bash") != "local_bash":
        return None
    ended = task.get("status") in ("completed", "failed")
    output = text_of([task.get(key) for key in ("output", "stdout", "stderr")])
    return Ending(task_id, whole_number(task.get("exitCode")) if ended else None, _bare(output))


def from_transcript(ending: Ending, path: str | None) -> HookEvent | None:
    """The event for a hook, which has to look the command up."""
    if ending.exit_code is None:
        return None
    call_id = ending.call_id or _starting_call(ending.task_id, path)
    for line in last_lines(path, '"tool_use"', call_id) if call_id else ():
        for block in _blocks(line):
            if block.get("id") == call_id:
                return ending.event(string(block.get("name")), block.get("input"))
    return None


def _starting_call(task_id: str, path: str | None) -> str:
    for line in last_lines(path, '"tool_result"', task_id):
        for block in _blocks(line):
            responses = line.get("toolUseResult"), text_of(block.get("content"))
            if task_id in map(task_started, responses):
                return string(block.get("tool_use_id"))
    return ""


def _blocks(line: Json) -> list[Json]:
    return mappings(mapping(line.get("message")).get("content"))


def _output_in(path: str, task_id: str) -> str:
    """Anyone can write such a notification, so only a task's own file is read."""
    file = Path(path)
    if file.parts[-2:] != ("tasks", f"{task_id}.output") or os.path.islink(file):  # noqa: PTH114
        return ""
    data = last_bytes(path, _MOST_OUTPUT + 1)
    text = data.decode(errors="replace")
    if len(data) > _MOST_OUTPUT:
        # The cut may fall inside a private span or a key, which is then no longer known as one.
        text = re.split(r"(?i)</private>|-----END [A-Z ]*PRIVATE KEY-----", text)[-1].partition(
            "\n"
        )[2]
    return _bare(text)


def _bare(output: str) -> str:
    body, _, last = output.rstrip().rpartition("\n")
    return body.rstrip() if last.startswith("[exited with code ") else output.rstrip()
