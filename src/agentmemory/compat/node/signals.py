"""Messages between agents. They are read on request, and never searched or put in context."""

from itertools import islice
from typing import Any, Literal

from pydantic import Field

from agentmemory.common.errors import NotFoundError
from agentmemory.compat.node.records import BROADCAST, Milliseconds, Signal, later, party_tag
from agentmemory.core.inputs import Input, Limit, Name, ProjectInput, Text
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.query import EVERY_AGENT, Query
from agentmemory.store.record import new_id

SignalType = Literal["info", "request", "response", "alert", "handoff"]


class SendInput(ProjectInput):
    sender: Name = Field(alias="from", description="Your own name.")
    content: Text
    to: Name | None = Field(None, description="The agent that it is for. Default: every agent.")
    type: SignalType = "info"
    thread_id: Name | None = None
    reply_to: Name | None = Field(None, description="The signal that this answers.")
    metadata: dict[str, Any] | None = None
    expires_in_ms: Milliseconds | None = None


@operation(
    "POST /signals/send", effect="write", status=201, tools=["memory_signal_send"], tool_list="all"
)
def signal_send(call: Call, request: SendInput) -> Body:
    """Leave a message for another agent, or for all. Use it when that agent reads its signals; to
    pass on unfinished work, use memory_handoff."""
    to = None if request.to == EVERY_AGENT else request.to
    with call.write() as transaction:
        thread = _answered(call, request).thread_id if request.reply_to else None
        signal = Signal(
            id=new_id("sig", call.now),
            agent_id=to,
            to=to,
            thread_id=request.thread_id or thread or new_id("thr", call.now),
            created_at=call.now,
            expires_at=later(call.now, request.expires_in_ms),
            **request.model_dump(
                include={"sender", "content", "type", "reply_to", "metadata", "project"}
            ),
        )
        return ok(signal=transaction.put(signal))


def _answered(call: Call, request: SendInput) -> Signal:
    its_own = Query(ids=[request.reply_to or ""], tags=[party_tag(request.sender), BROADCAST])
    if signal := call.workspace.store.records.first(Signal, its_own):
        return signal
    raise NotFoundError(f"replyTo: {request.sender} has no signal {request.reply_to!r}.")


class ReadInput(Input):
    agent_id: Name = Field(description="Your own name.")
    unread_only: bool = Field(False, description="Only those for you that you have not read.")
    thread_id: Name | None = None
    type: SignalType | None = None
    limit: Limit = 50


@operation("GET /signals", effect="read", tools=["memory_signal_read"], tool_list="all")
def signal_read(call: Call, request: ReadInput) -> Body:
    """List the messages to or from an agent, and those for all, newest first, and mark its own as
    read. Use it when other agents may have left you word."""
    agent = request.agent_id
    query = Query(
        tags=None if agent == EVERY_AGENT else [party_tag(agent), BROADCAST],
        types=[request.type] if request.type else None,
    )

    def is_unread(signal: Signal) -> bool:
        return signal.to == agent and signal.read_at is None

    # Not `call.records`: an isolated sender also sees what it sent, which the recipient owns.
    records = call.workspace.store.records
    matching = (
        signal
        for signal in records.stream(Signal, query)
        if (signal.expires_at is None or signal.expires_at > call.now)
        and request.thread_id in (None, signal.thread_id)
        and (is_unread(signal) or not request.unread_only)
    )
    signals = {signal.id: signal for signal in islice(matching, request.limit)}
    unread = [signal.id for signal in signals.values() if is_unread(signal)]
    if unread and not call.read_only:
        with call.write() as transaction:
            for signal in filter(is_unread, records.find(Signal, Query(ids=unread))):
                signals[signal.id] = transaction.put(signal.changed(read_at=call.now), minor=True)
    return ok(signals=list(signals.values()))
