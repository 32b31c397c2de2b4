"""Gets a hook's event to the server, now or later."""

import json
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from agentmemory.agents import autostart
from agentmemory.agents.spool import Spool
from agentmemory.client.address import Reply, ServerAddress, ServerDownError
from agentmemory.common.errors import SettingsError, UnavailableError
from agentmemory.common.events import REPLY
from agentmemory.common.home import data_home

ROUTE = "/agentmemory/hook"
# Of the time left, so that the event in hand still gets its answer.
_BACKLOG_SHARE = 1 / 3
# The server will never take such an event. Any other refusal, such as a wrong secret, can pass.
_REJECTED = frozenset({400, 409, 413, 422})
# The server keeps less than this of any text, so sending more only costs time.
_MAX_TEXT = 64_000
_MAX_ITEMS = 500
# Of a whole event, so that there is time to redact it.
_MAX_CHARACTERS = 160_000
# A larger event is redacted before the wait for the server, since little time is left after it.
_QUICKLY_REDACTED = 20_000
# Redacting a value takes about as long as redacting this many characters more.
_COST_OF_A_VALUE = 20


def deliver(event: dict[str, Any], environment: Mapping[str, str], deadline: float) -> str:
    """Send the event, after any that waited. Return what the server wants the agent told."""
    event = event | {"data": shortened(event["data"])}
    unaddressed = Spool.unaddressed(data_home(environment), event.get("source", ""))
    try:
        address = ServerAddress.from_environment(environment)
    except SettingsError as error:
        if event["probe"]:
            raise
        _keep(event, unaddressed)
        unaddressed.note_error(str(error))
        return ""
    spool = Spool.of(data_home(environment), address)
    spool.take_over(unaddressed)
    is_redacted = not address.is_local or _exceeds(_QUICKLY_REDACTED, event["data"])
    if is_redacted:
        event = redacted(event)
    try:
        # Windows locks a file that another hook is reading. That hook delivers it.
        with suppress(PermissionError):
            # Git's facts at a turn's end are judged against the turn's calls, so they go last.
            if not _send_backlog(address, spool, deadline) and event.get("hookType") == REPLY:
                _keep(event, spool, is_redacted=is_redacted)
                return ""
        reply = post(address, event, deadline)
        if reply.status in _REJECTED:
            spool.note_error(f"The server rejected an event. {reply.problem()}", dropped=1)
            return ""
        return context_of(reply)
    except UnavailableError as error:
        if event["probe"]:
            raise
        _keep(event, spool, is_redacted=is_redacted)
        if isinstance(error, ServerDownError):
            autostart.start_server(environment, address)
        spool.note_error(str(error))
        return ""


def _keep(event: dict[str, Any], spool: Spool, *, is_redacted: bool = False) -> None:
    # A late event is only recorded: its moment for advice has passed.
    spool.add((event if is_redacted else redacted(event)) | {"contextLimit": 0})


def _send_backlog(address: ServerAddress, spool: Spool, deadline: float) -> bool:
    """Return False if time ran out with events still waiting."""
    stop = time.monotonic() + (deadline - time.monotonic()) * _BACKLOG_SHARE
    for place, (path, event) in enumerate(spool.events()):
        if place and time.monotonic() > stop:
            return False
        reply = post(address, event, deadline)
        if reply.status in _REJECTED:
            spool.reject(path, f"The server rejected an event. {reply.problem()}")
        elif reply.status != 500:  # One event that trips the server must not hold up the rest.
            context_of(reply)
            path.unlink(missing_ok=True)
    return True


def post(
    address: ServerAddress, event: dict[str, Any], deadline: float, route: str = ROUTE
) -> Reply:
    """Enforce the deadline from outside: a name look-up or a slow drip has no timeout."""
    outcome: list[Reply | UnavailableError] = []
    remaining = max(deadline - time.monotonic(), 0.05)

    def send() -> None:
        try:
            outcome.append(address.post(route, event, remaining))
        except UnavailableError as error:
            outcome.append(error)

    sender = threading.Thread(target=send, daemon=True)
    sender.start()
    sender.join(remaining)
    if not outcome:
        raise UnavailableError(f"The server at {address.url} did not answer in time.")
    if isinstance(outcome[0], UnavailableError):
        raise outcome[0]
    return outcome[0]


def context_of(reply: Reply) -> str:
    """The context in our server's reply. Any other reply, such as a proxy's page, is an error."""
    try:
        context = json.loads(reply.body)["context"] if reply.status < 300 else None
    except (ValueError, KeyError, TypeError):
        context = None
    if not isinstance(context, str):
        raise UnavailableError(f"The server did not take the event. {reply.problem()}")
    return context


def redacted(event: dict[str, Any]) -> dict[str, Any]:
    from agentmemory.common.redaction import redact_json

    return event | {part: redact_json(event[part]) for part in ("data", "git") if part in event}


def shortened(value: Any) -> Any:
    """Cut the longest texts and lists until the whole is small enough."""
    longest, most_items = _MAX_TEXT, _MAX_ITEMS
    while _exceeds(_MAX_CHARACTERS, value, longest, most_items) and most_items > 2:
        longest, most_items = longest * 2 // 3, most_items * 2 // 3
    return _cut(value, longest, most_items)


def _exceeds(
    limit: int, value: Any, longest: int = _MAX_TEXT, most_items: int = _MAX_ITEMS
) -> bool:
    """Whether it would once cut. It reads no further than the limit, however large the value."""
    waiting = [value]
    while waiting and limit >= 0:
        value = waiting.pop()
        limit -= _COST_OF_A_VALUE + (min(len(value), longest) if isinstance(value, str) else 0)
        if isinstance(value, dict):
            waiting += chain.from_iterable(_first_fields(value, most_items))
        elif isinstance(value, list):
            waiting += value[:most_items]
    return limit < 0


def _first_fields(value: dict[str, Any], most_items: int) -> Iterator[tuple[str, Any]]:
    return islice(value.items(), max(most_items, 20))


def _cut(value: Any, longest: int, most_items: int) -> Any:
    if isinstance(value, dict):
        fields = _first_fields(value, most_items)
        return {key: _cut(item, longest, most_items) for key, item in fields}
    if isinstance(value, list):
        return [_cut(item, longest, most_items) for item in value[:most_items]]
    if not isinstance(value, str) or len(value) <= longest:
        return value
    half = longest // 2
    # The tail is safe only if the cut part cannot have opened a private span or a key.
    cut = value[half - 16 : -half + 16].lower()
    tail = "" if "<private>" in cut or "private key" in cut else value[-half:].partition("\n")[2]
    # Half a secret is no longer recognised as one, so the word at the cut goes too.
    head = next(iter(value[:half].rsplit(None, 1)), "")
    return f"{head}\n[… cut …]\n{tail}"
