"""Pieces commands together from what the model saw, for transcripts with no completed items.

A slow command comes back as a numbered process, which later calls poll. A slow script comes back
as a numbered cell, which later calls wait for. Each command becomes one event all the same.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from agentmemory.agents.hosts.codex.calls import Result, command_call, read_result
from agentmemory.agents.hosts.codex.scripts import ScriptCall, calls_in
from agentmemory.agents.json_parts import string, text_of
from agentmemory.agents.payloads import HookEvent
from agentmemory.common.tool_calls.arguments import read_arguments

SHELLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
TOOLS = (*SHELLS, "write_stdin", "exec", "wait")

_SCRIPT_HEADER = re.compile(
    r"Script (?:running with cell ID (\w+)|(\w+)).*\n(?:Wall .*\n)?Output:\n*"
)
# How scripts that print only a result's output pass its process on to the model.
_PRINTED_PROCESS = re.compile(r"(?i)\n?\bsession[_ ]?id\W{1,3}([0-9]+)\W*\Z")
_NOT_RUN = re.compile(
    r"(?i)(?:\w+ (?:command )?)?(?:aborted|rejected) by user|\w+ failed\b|approval policy"
)


@dataclass
class _Process:
    call_id: str
    command: str
    result: Result
    at: str
    # What was typed into it can have it print anything, an excluded file too.
    typed_into: bool = False

    def event(self) -> HookEvent:
        return command_call(self.command, self.result)._replace(event_id=self.call_id, at=self.at)


@dataclass
class Processes:
    _running: dict[str, _Process] = field(default_factory=dict)
    # The id, the calls and the printed parts so far of each unfinished script.
    _cells: dict[str, tuple[str, list[ScriptCall], list[str]]] = field(default_factory=dict)

    def result(
        self, call_id: str, name: str, arguments: object, output: object, at: str
    ) -> Iterator[HookEvent]:
        """The commands that are known to have ended with this result of one of `TOOLS`."""
        given = read_arguments(arguments)
        if name == "exec":
            yield from self._script(call_id, calls_in(string(arguments)), [], output, at)
        elif name == "wait":
            if cell := self._cells.pop(str(given.fields.get("cellid")), None):
                yield from self._script(*cell, output, at)
        elif name == "write_stdin":
            if result := read_result(text_of(output)):
                number, typed = (
                    str(given.fields.get("sessionid")),
                    string(given.fields.get("chars")),
                )
                yield from self._polled(number, typed, result, at)
        elif result := read_result(text := text_of(output)):
            yield from self._started(_Process(call_id, given.command, result, at))
        elif not _NOT_RUN.match(text):
            yield from self._started(_Process(call_id, given.command, Result(text), at))

    def end_turn(self) -> Iterator[HookEvent]:
        """The commands whose end was never seen."""
        yield from (process.event() for process in self._running.values())
        self._running.clear()

    def _script(
        self, call_id: str, calls: list[ScriptCall], parts: list[str], output: object, at: str
    ) -> Iterator[HookEvent]:
        first, *rest = map(text_of, output if isinstance(output, list) and output else [output])
        header = _SCRIPT_HEADER.match(first)
        if header is None:
            return
        parts = [*parts, *filter(None, [first[header.end() :], *rest])]
        if header[1]:
            self._cells[header[1]] = call_id, calls, parts
        elif header[2] == "completed" and len(calls) == 1:
            yield from self._lone_call(call_id, calls[0], _printed(parts), at)
        elif header[2] == "completed":
            # Nothing says which call printed what, and one of them may have read an excluded file.
            for number, call in enumerate(calls):
                if call.tool == "exec_command" and (command := call.arguments.get("cmd")):
                    yield _Process(f"{call_id}-{number}", command, Result(""), at).event()

    def _lone_call(
        self, call_id: str, call: ScriptCall, result: Result, at: str
    ) -> Iterator[HookEvent]:
        given = call.arguments
        if call.tool == "write_stdin":
            yield from self._polled(given.get("session_id", ""), given.get("chars", ""), result, at)
        elif call.tool in SHELLS:
            command = given.get("cmd") or given.get("command", "")
            yield from self._started(_Process(call_id, command, result, at))

    def _started(self, process: _Process) -> Iterator[HookEvent]:
        if process.command and process.result.process:
            self._running[process.result.process] = process
        elif process.command:
            yield process.event()

    def _polled(self, number: str, typed: str, result: Result, at: str) -> Iterator[HookEvent]:
        if process := self._running.get(number):
            process.typed_into |= len(typed.strip()) > 1
            more = "" if process.typed_into else result.output
            process.result, process.at = result._replace(output=process.result.output + more), at
            if result.exit_code is not None:
                yield self._running.pop(number).event()


def _printed(parts: list[str]) -> Result:
    """A script prints a command's whole result, or only its output."""
    if len(parts) == 1 and (whole := read_result(parts[0])):
        return whole
    text = "\n".join(parts)
    if parts and (process := _PRINTED_PROCESS.match(parts[-1])):
        return Result("\n".join(parts[:-1]), process=process[1])
    return Result(text)
