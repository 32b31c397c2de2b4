"""The live stream: one numbered frame for each change, over a WebSocket."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from socket import SHUT_RDWR
from typing import Any

from flask import Blueprint, Flask, current_app, g, request
from flask.blueprints import BlueprintSetupState
from flask_sock import Sock
from pydantic import Field

from agentmemory.capture.records import Observation
from agentmemory.common.errors import BusyError, NotFoundError, StorageError, UnauthorizedError
from agentmemory.core.feed import Event, Feed
from agentmemory.core.inputs import Input, parse
from agentmemory.core.operations import Body, Reply, visible_records
from agentmemory.server.web.access import caller, credentials, tenants
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.reader import Reader
from agentmemory.store.record import Record

blueprint = Blueprint("stream", __name__)

_POLICY_VIOLATION, _TRY_AGAIN_LATER = 1008, 1013
_PAUSE_SECONDS = 0.05
_BATCH = 100


class StreamInput(Input):
    since: int | None = Field(None, ge=0, description="Resume after this frame's `seq`.")
    hello: bool = Field(False, description="Begin with a frame that gives the current `seq`.")


@blueprint.record_once
def _set_capacity(state: BlueprintSetupState) -> None:
    # Each stream holds two threads and reads every change, so viewers could slow the API.
    limit = state.app.extensions["tenants"].settings.max_streams
    state.app.extensions["stream_places"] = threading.Semaphore(limit)
    state.app.extensions["open_streams"] = set()


def end_streams(app: Flask) -> None:
    """Cut every stream's connection: a thread stuck sending to one would hold up shutdown."""
    for socket in list(app.extensions["open_streams"]):
        with suppress(OSError):  # It closed meanwhile.
            socket.sock.shutdown(SHUT_RDWR)


@blueprint.before_request
def _admit() -> None:
    """Runs before the handshake, while a refusal can still be an HTTP status."""
    g.options = parse(StreamInput, request.args.to_dict())
    if not tenants().exists(caller().tenant):
        raise NotFoundError(f"The tenant {caller().tenant!r} holds nothing yet.")
    if not current_app.extensions["stream_places"].acquire(blocking=False):
        raise BusyError(
            "Too many live streams are open. Close one, or raise AGENTMEMORY_MAX_STREAMS."
        )
    g.holds_place = True
    g.workspace = tenants().workspace(caller().tenant)
    # Taken now, so that a write made just after the handshake is not missed.
    g.connected_at = g.workspace.service(Feed).last_seq


@blueprint.teardown_request
def _release(error: BaseException | None) -> None:
    if g.pop("holds_place", False):
        current_app.extensions["stream_places"].release()


def _stream(socket: Any) -> None:
    current_app.extensions["open_streams"].add(socket)
    try:
        with suppress(OSError):  # The reader went away in the middle of a frame.
            _send_changes(socket)
    except StorageError:
        socket.close(_TRY_AGAIN_LATER, "The database is out of reach.")
    finally:
        current_app.extensions["open_streams"].discard(socket)


def _send_changes(socket: Any) -> None:
    def send(frame: Body) -> None:
        socket.send(Reply(frame).json().decode())

    feed = g.workspace.service(Feed)
    records = visible_records(g.workspace, g.options.agent_id, narrow=True)
    position = g.connected_at if g.options.since is None else g.options.since
    if g.options.hello:
        send({"type": "hello", "seq": position})
    while socket.connected and not feed.closed:
        events = feed.after(position, timeout=0.25)
        while socket.receive(timeout=0) is not None:
            pass  # Clients have nothing to say, but what they send must not pile up.
        try:
            g.workspace.store.catch_up()
            tenants().authenticate(*credentials(request.environ))
        except UnauthorizedError:
            socket.close(_POLICY_VIOLATION, "The token was revoked.")
            return
        if events is None:
            position = feed.last_seq
            send({"type": "reset", "seq": position})
        if events:
            position = events[-1].seq
            for frame in _frames(events, records):
                send(frame)
            # Under a flood of writes this makes batches, which cost writers far less.
            time.sleep(_PAUSE_SECONDS)


Sock().route("/stream/mem-live/viewer", bp=blueprint)(_stream)


def _frames(events: list[Event], records: Reader) -> Iterator[Body]:
    visible = [
        each for each in events if records.agent_ids is None or each.owner in records.agent_ids
    ]
    for start in range(0, len(visible), _BATCH):
        batch = visible[start : start + _BATCH]
        query = Query(ids=list({event.id for event in batch}), states=ALL_STATES)
        current = {(each.kind, each.id): each for each in records.find(Record, query)}
        for event in batch:
            if frame := _frame(event, current.get((event.kind, event.id))):
                yield frame


def _frame(event: Event, record: Record | None) -> Body | None:
    frame: Body = {"seq": event.seq, "sessionId": event.session_id, "project": event.project}
    change = {**frame, "type": "change", "action": event.step, "kind": event.kind, "id": event.id}
    if event.step == "deleted":
        return change
    if record is None:
        return None  # Forgotten since; its own frame follows.
    if not isinstance(record, Observation) or event.step == "updated":
        return {**change, "record": record}
    observation = record.raw_form() if event.step == "raw" else record.compressed_form()
    data = {"type": event.step, "observation": observation, "sessionId": event.session_id}
    return {**frame, "type": f"{event.step}_observation", "data": data}
