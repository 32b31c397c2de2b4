"""`agentmemory-hook AGENT`: records the event on stdin and prints what the agent should know.

It runs on every tool call, so it imports only the standard library, and little of that. It always
exits 0, because some agents read any other status as an order to block the user's action.
"""

import json
import os
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

from agentmemory.agents import questions
from agentmemory.agents.delivery import deliver
from agentmemory.agents.hosts.claude_code import hook as claude_code
from agentmemory.agents.hosts.codex import hook as codex
from agentmemory.agents.hosts.copilot import hook as copilot
from agentmemory.agents.hosts.cursor import hook as cursor
from agentmemory.agents.hosts.gemini import hook as gemini
from agentmemory.agents.hosts.opencode import hook as opencode
from agentmemory.agents.payloads import HookEvent, Host, Payload, Reply, text_of
from agentmemory.agents.spool import Spool
from agentmemory.client.address import ServerAddress
from agentmemory.common.clock import system_clock, to_iso
from agentmemory.common.errors import AgentMemoryError, InvalidInputError, SettingsError
from agentmemory.common.events import REPLY, SESSION_START
from agentmemory.common.home import data_home, environment
from agentmemory.common.project_identity import find_checkout, identify_project
from agentmemory.common.tool_calls.exclusions import excluded_paths, withhold_excluded

HOSTS = {
    each.HOST.name: each.HOST for each in (claude_code, codex, gemini, cursor, opencode, copilot)
}
USAGE = f"Usage: agentmemory-hook {{{'|'.join(HOSTS)}}} [--home FOLDER] < event.json"
# Set by `agentmemory doctor`: the server answers as usual and stores nothing.
PROBE_VARIABLE = "AGENTMEMORY_HOOK_PROBE"

_SERVER_SECONDS = 1.2
# After the wait for the server, to spool the event.
_SPARE_SECONDS = 1.0
# After that, to count the event as lost.
_TRACE_SECONDS = 0.5
# Of the hook's time, at the two events that ask git.
_GIT_SHARE = 0.4


class _Progress:
    """What the working thread has for the main one: the best reply so far, and its deadline."""

    def __init__(self) -> None:
        self.started = time.monotonic()
        self.deadline = self.started + _SERVER_SECONDS
        self.reply: Reply = None


def main() -> NoReturn:
    # The main thread only keeps time, so not even a stdin that never closes can hold the agent.
    progress = _Progress()
    worker = threading.Thread(target=_run, args=(sys.argv[1:], progress), daemon=True)
    try:
        worker.start()
        while worker.is_alive() and time.monotonic() < progress.deadline + _SPARE_SECONDS:
            worker.join(progress.deadline + _SPARE_SECONDS - time.monotonic())
        if progress.reply is not None:
            lines = progress.reply if isinstance(progress.reply, list) else [progress.reply]
            # ASCII escapes survive whatever encoding the agent reads with.
            sys.stdout.writelines(json.dumps(line) + "\n" for line in lines)
            sys.stdout.flush()
        if worker.is_alive():
            late = TimeoutError("The hook ran out of time before it could keep an event.")
            witness = threading.Thread(target=_leave_trace, args=(late,), daemon=True)
            witness.start()
            witness.join(_TRACE_SECONDS)
    finally:
        os._exit(0)


def _run(arguments: list[str], progress: _Progress) -> None:
    if len(arguments) == 3 and arguments[1] == "--home":
        os.environ["AGENTMEMORY_HOME"] = arguments[2]
    try:
        if not arguments or arguments[0] not in HOSTS:
            print(USAGE, file=sys.stderr, flush=True)
            return
        payload = _read_payload()
        host = _sender(HOSTS[arguments[0]], payload)
        name = text_of(payload, "hook_event_name", "hookEventName") or ""
        progress.reply = host.reply(name, "")
        # A fault in `.env` must not cost the event. A probe is there to report it.
        problems: list[str] = []
        settings = environment(problems=None if PROBE_VARIABLE in os.environ else problems)
        if problems:
            _leave_trace(SettingsError(problems[0]), dropped=0)
        progress.deadline = progress.started + _timeout(settings)
        with _as_an_extra():
            for missed in host.catch_up(name, payload):
                if event := _body(host, "", missed, payload, settings):
                    deliver(event, settings, progress.deadline)
        if event := build_event(host, name, payload, settings):
            send = questions.ask if event["hookType"] in questions.HOOK_TYPES else deliver
            progress.reply = host.reply(name, send(event, settings, progress.deadline))
    except Exception as error:
        _leave_trace(error)


def build_event(
    host: Host, name: str, payload: Payload, settings: Mapping[str, str]
) -> dict[str, Any] | None:
    """The body of `POST /hook`, or None for an event that is not recorded."""
    event = host.readers[name](payload) if name in host.readers else None
    return _body(host, name, event, payload, settings)


def _body(
    host: Host, name: str, event: HookEvent | None, payload: Payload, settings: Mapping[str, str]
) -> dict[str, Any] | None:
    if event is None or settings.get("AGENTMEMORY_SDK_CHILD") == "1":
        return None
    folder = _working_folder(payload)
    project = identify_project(folder, settings)
    now = to_iso(system_clock())
    session = event.session_id or text_of(payload, "conversation_id", "session_id", "sessionId")
    patterns = excluded_paths(settings.get("AGENTMEMORY_EXCLUDE_PATHS", ""))
    only_asks = event.hook_type in questions.HOOK_TYPES
    data = event.data if only_asks else withhold_excluded(event.data, patterns)
    if subagent := event.data.get("agent_id"):
        data["agent_id"] = subagent  # Withholding keeps only the call.
    return {
        "hookType": event.hook_type,
        "sessionId": session or f"{host.name}-{project.name}-{now[:10]}",
        "project": project.name,
        "projectRoot": project.root,
        "projectRemote": project.remote,
        "cwd": folder,
        "timestamp": event.at or now,
        "data": data,
        "eventId": event.event_id,
        "source": host.name,
        "agentId": settings.get("AGENT_ID"),
        "contextLimit": host.context_limits.get(name, 0),
        "probe": PROBE_VARIABLE in settings,
        "git": _git_facts(event.hook_type, folder, patterns, _timeout(settings) * _GIT_SHARE),
    }


def _timeout(settings: Mapping[str, str]) -> float:
    with suppress(KeyError, ValueError):  # The server refuses a bad value, and says why.
        if 0 < (seconds := float(settings["AGENTMEMORY_HOOK_TIMEOUT"])) <= 60:
            return seconds
    return _SERVER_SECONDS


def _git_facts(
    hook_type: str, folder: str, excluded: Sequence[str], seconds: float
) -> dict[str, Any] | None:
    """The worktree and branch, which two small files give. Git itself runs only when a session
    starts and when a turn ends."""
    checkout = find_checkout(folder)
    if checkout is None:
        return None
    facts = {"root": str(checkout.root), "branch": checkout.branch}
    if hook_type not in (SESSION_START, REPLY):
        return facts
    from agentmemory.agents.git.report import git_report

    with _as_an_extra():
        inside = Path(os.path.realpath(folder)).relative_to(checkout.root)
        facts |= {"folder": inside.as_posix()} | git_report(checkout, excluded, seconds)
    return facts


@contextmanager
def _as_an_extra() -> Iterator[None]:
    """A fault in reading what git or a transcript adds must not cost the event itself."""
    try:
        yield
    except Exception as error:
        _leave_trace(error, dropped=0)


def _read_payload() -> Payload:
    data = sys.stdin.buffer.read()
    try:
        payload = json.loads(data.decode(json.detect_encoding(data), errors="replace"))
    except ValueError:
        payload = None
    if not isinstance(payload, dict):
        raise InvalidInputError("The hook's input was not a JSON object.")
    return payload


def _sender(named: Host, payload: Payload) -> Host:
    """Cursor and VS Code read Claude Code's hook settings too, with their own payloads."""
    if "cursor_version" in payload:
        return cursor.HOST
    if named is claude_code.HOST and claude_code.is_vs_code(payload):
        return claude_code.VS_CODE
    return named


def _working_folder(payload: Payload) -> str:
    roots = payload.get("workspace_roots")
    if isinstance(roots, list) and roots and isinstance(roots[0], str):
        # Cursor writes a Windows folder as /c:/dev/shop.
        return roots[0][1:] if roots[0][:1] + roots[0][2:3] == "/:" else roots[0]
    return text_of(payload, "cwd") or os.environ.get("CLAUDE_PROJECT_DIR") or str(Path.cwd())


def _leave_trace(error: Exception, dropped: int = 1) -> None:
    # The text of an unexpected error may quote the event, and so a secret.
    known = isinstance(error, AgentMemoryError | OSError)
    message = str(error) if known else f"The hook failed with {type(error).__name__}."
    if PROBE_VARIABLE in os.environ:
        print(message, file=sys.stderr, flush=True)
        return
    spool = Spool(data_home())
    with suppress(AgentMemoryError, OSError):
        spool = Spool.of(data_home(), ServerAddress.from_environment(environment(problems=[])))
    try:
        spool.note_error(message, dropped)
    except OSError:
        print(f"agentmemory-hook: {message}", file=sys.stderr, flush=True)


if __name__ == "__main__":
    main()
