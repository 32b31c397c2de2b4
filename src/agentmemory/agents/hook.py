"""`agentmemory-hook AGENT`: records the event on stdin and prints what the agent should know.

This is the full hook, which `relay.py` falls back on. It may run on every tool call, so it imports
only the standard library, and little of that. It always exits 0, because some agents read any other
status as an order to block the user's action.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

from agentmemory.agents import questions
from agentmemory.agents.delivery import deliver
from agentmemory.agents.payloads import HookEvent
from agentmemory.agents.spool import Spool
from agentmemory.agents.translation import (
    HOSTS,
    PROBE_VARIABLE,
    SERVER_SECONDS,
    Invocation,
    read_invocation,
    runs_git,
    server_seconds,
)
from agentmemory.client.address import ServerAddress
from agentmemory.common.errors import AgentMemoryError, SettingsError
from agentmemory.common.files import write_atomically
from agentmemory.common.home import data_home, environment
from agentmemory.common.project_identity import find_checkout
from agentmemory.common.tool_calls.exclusions import excluded_paths

USAGE = f"Usage: agentmemory-hook {{{'|'.join(HOSTS)}}} [--home FOLDER] < event.json"
# Set by the Claude Code plugin, to a file in which it wants to be told how to start the relay.
_PLUGIN_NOTE_VARIABLE = "AGENTMEMORY_PLUGIN_NOTE"

# After the wait for the server, to spool the event.
_SPARE_SECONDS = 1.0
# After that, to count the event as lost.
_TRACE_SECONDS = 0.5
# Of the hook's time, at the two events that ask git.
_GIT_SHARE = 0.4


class _Progress:
    """What the working thread has for the main one: the best reply so far, and its deadline."""

    def __init__(self, started: float) -> None:
        self.started = started
        self.deadline = started + SERVER_SECONDS
        self.output = b""

    def seconds_left(self) -> float:
        return self.deadline + _SPARE_SECONDS - time.monotonic()


def main() -> NoReturn:
    run(lambda: sys.stdin.buffer.read(), time.monotonic(), time.time_ns() // 1_000_000)


def run(read_input: Callable[[], bytes], started: float, millis: int) -> NoReturn:
    """`started` and `millis` are when the process began, by the monotonic and the wall clock."""
    # The main thread only keeps time, so not even a stdin that never closes can hold the agent.
    progress = _Progress(started)
    worker = threading.Thread(target=_work, args=(read_input, millis, progress), daemon=True)
    try:
        worker.start()
        # The relay may have used up the usual time, under a setting that allows more.
        worker.join(max(progress.seconds_left(), _SPARE_SECONDS))
        while worker.is_alive() and (seconds := progress.seconds_left()) > 0:
            worker.join(seconds)
        sys.stdout.buffer.write(progress.output)
        sys.stdout.buffer.flush()
        if worker.is_alive():
            late = TimeoutError("The hook ran out of time before it could keep an event.")
            witness = threading.Thread(target=_leave_trace, args=(late,), daemon=True)
            witness.start()
            witness.join(_TRACE_SECONDS)
    finally:
        os._exit(0)


def _work(read_input: Callable[[], bytes], millis: int, progress: _Progress) -> None:
    arguments = sys.argv[1:]
    if len(arguments) == 3 and arguments[1] == "--home":
        os.environ["AGENTMEMORY_HOME"] = arguments[2]
    try:
        if not arguments or arguments[0] not in HOSTS:
            print(USAGE, file=sys.stderr, flush=True)
            return
        invocation = read_invocation(arguments[0], read_input(), millis)
        progress.output = invocation.output("")
        # A fault in `.env` must not cost the event. A probe is there to report it.
        problems: list[str] = []
        settings = environment(problems=None if PROBE_VARIABLE in os.environ else problems)
        if problems:
            _leave_trace(SettingsError(problems[0]), dropped=0)
        progress.deadline = progress.started + server_seconds(settings)
        with _as_an_extra():
            for missed in invocation.host.catch_up(invocation.name, invocation.payload):
                if body := body_of(invocation._replace(name=""), missed, settings):
                    deliver(body, settings, progress.deadline)
        if body := body_of(invocation, invocation.event(), settings):
            send = questions.ask if body["hookType"] in questions.HOOK_TYPES else deliver
            progress.output = invocation.output(send(body, settings, progress.deadline))
        with _as_an_extra():
            _tell_the_plugin()
    except Exception as error:
        _leave_trace(error)


def body_of(
    invocation: Invocation, event: HookEvent | None, settings: Mapping[str, str]
) -> dict[str, Any] | None:
    """The body of `POST /hook`, or None for an event that is not recorded."""
    if event is None:
        return None
    folder = invocation.named_folder(os.environ) or str(Path.cwd())
    checkout = find_checkout(folder)
    body = invocation.body(event, folder, checkout, settings)
    if body and checkout and runs_git(body):
        from agentmemory.agents.git.report import git_report

        with _as_an_extra():
            inside = Path(os.path.realpath(folder)).relative_to(checkout.root)
            excluded = excluded_paths(settings.get("AGENTMEMORY_EXCLUDE_PATHS", ""))
            report = git_report(checkout, excluded, server_seconds(settings) * _GIT_SHARE)
            body["git"] |= {"folder": inside.as_posix()} | report
    return body


def _tell_the_plugin() -> None:
    if note := os.environ.get(_PLUGIN_NOTE_VARIABLE):
        lines = (sys.executable, Path(__file__).with_name("run_relay.py"))
        write_atomically(Path(note), [os.fsencode(line) + b"\n" for line in lines])


@contextmanager
def _as_an_extra() -> Iterator[None]:
    """A fault in what comes beside the event, as from git or a transcript, must not cost it."""
    try:
        yield
    except Exception as error:
        _leave_trace(error, dropped=0)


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
