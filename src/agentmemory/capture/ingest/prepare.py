"""Turns an event into an observation and its terms. Our own tools' calls and injected text give
none. It reads no store, so it runs outside the write lock, or in another process."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic import Field, field_validator

from agentmemory.capture.ingest.describe import (
    Description,
    describe_call,
    describe_message,
    message_text,
)
from agentmemory.capture.records import Observation
from agentmemory.common import events
from agentmemory.common.json_values import as_text, bounded
from agentmemory.common.prompts import compaction_text, request_in, typed_text
from agentmemory.common.text import head_and_tail
from agentmemory.common.tool_calls import shell
from agentmemory.common.tool_calls.call import ToolCall, read_tool_call
from agentmemory.common.tool_calls.exclusions import withhold_excluded
from agentmemory.core.inputs import Name, ProjectInput
from agentmemory.store.record import Timestamp, new_id, short_hash
from agentmemory.store.row import Analyze, terms_of

KEPT_CHARACTERS = 16_384
KEPT_OF_PROMPT = 200_000

_READS_MEMORY = re.compile(r"agentmemory (?:search|context|timeline|export)\b")
_TOOL_HOOKS = (events.TOOL_USE, events.TOOL_FAILURE)


class ObserveInput(ProjectInput):
    hook_type: Name = Field(
        description="What happened: `prompt_submit`, `post_tool_use`, `post_tool_failure`, "
        "`assistant_message`, `compact_summary`, or any name of the client's own."
    )
    session_id: Name = Field(description="The session. An unknown one is created.")
    cwd: str = Field("", max_length=4096, description="The working directory.")
    timestamp: Timestamp | None = Field(None, description="When it happened. Defaults to now.")
    data: dict[str, Any] = Field(
        default_factory=dict,
        description="`prompt`, `message`, or `tool_name` and `tool_input` with `tool_output` or "
        "`error`.",
    )
    event_id: Name | None = Field(
        None, description="The agent's id for the event, by which a second delivery is dropped."
    )
    source: Name | None = Field(None, description="The coding agent, such as `claude-code`.")

    @field_validator("data", mode="before")
    @classmethod
    def _bare_value_is_text(cls, value: object) -> object:
        return value if isinstance(value, dict) else {"text": value}

    def event_key(self) -> str:
        """The same for each delivery of one event, and for no two events."""
        if self.event_id:
            # A hook and a transcript may disagree on whether a call counts as failed.
            kind = events.TOOL_USE if self.hook_type in _TOOL_HOOKS else self.hook_type
            return short_hash(self.session_id, kind, self.event_id)
        return short_hash(
            self.session_id, self.hook_type, str(self.timestamp), json.dumps(self.data)
        )


class PastEvent(ObserveInput):
    visited_root: str | None = Field(None, max_length=4096)


E = TypeVar("E", bound=ObserveInput)
# Patterns of excluded paths. Two lists cannot be joined, since `!` in one would undo the other.
Exclusions = tuple[str, ...]


class Prepared(NamedTuple, Generic[E]):
    event: E
    # The event's data, less what these exclusions withhold.
    data: dict[str, Any]
    exclusions: Sequence[Exclusions]
    key: str
    observation: Observation | None
    terms: str | None


def prepare(
    event: E,
    exclusions: Sequence[Exclusions],
    analyze: Analyze,
    now: datetime,
    earlier: Prepared[E] | None = None,
) -> Prepared[E]:
    """Takes a redacted event. What was prepared of it `earlier` is reused if it still holds."""
    if earlier and earlier.event is not event and earlier.event != event:
        earlier = None
    if earlier and all(each in earlier.exclusions for each in exclusions):
        return earlier
    data = event.data
    for patterns in exclusions:
        data = withhold_excluded(data, patterns)
    if earlier and data == earlier.data:
        return earlier._replace(exclusions=exclusions)
    key = event.event_key()
    observation = _observation(event, data, key, now)
    terms = terms_of(observation, analyze) if observation else None
    return Prepared(event, data, exclusions, key, observation, terms)


class _Told(NamedTuple):
    description: Description
    # The observation's fields that hold the event's own text.
    kept: dict[str, Any]
    call: ToolCall | None = None


def _observation(
    event: ObserveInput, data: dict[str, Any], key: str, now: datetime
) -> Observation | None:
    tool_name = as_text(data.get("tool_name") or data.get("toolName"))[:200]
    if events.is_own_tool(tool_name):
        return None
    is_call = event.hook_type in _TOOL_HOOKS and (tool_name or "tool_input" in data)
    told = _call(event, data, tool_name or "tool") if is_call else _message(event.hook_type, data)
    if told is None:
        return None
    description, kept, call = told
    moment = event.timestamp or now
    # With neither a time nor an id, nothing shows that two events are one.
    suffix = key[:12] if event.timestamp or event.event_id else None
    observation = Observation(
        id=new_id("obs", moment, suffix),
        session_id=event.session_id,
        timestamp=moment,
        hook_type=event.hook_type,
        source=event.source,
        cwd=event.cwd or None,
        event_keys=[key] if event.event_id else None,
        modality="image" if data.get("image_data") else None,
        **{**vars(description), "bookkeeping": description.bookkeeping or None, **kept},
    )
    if call:
        observation.keep_call(call)
    return observation


def _call(event: ObserveInput, data: dict[str, Any], name: str) -> _Told | None:
    failed = event.hook_type == events.TOOL_FAILURE
    output = data.get("tool_output", data.get("tool_response"))
    if error := data.get("error"):
        output = error if failed and not output else {"output": output, "error": error}
    if events.was_stopped(as_text(output)):
        return None
    if data.get("is_interrupt"):
        output = f"Interrupted by the user. {as_text(output)}"
    given = bounded(_without_injected(data.get("tool_input")), KEPT_CHARACTERS)
    output = bounded(_without_injected(output), KEPT_CHARACTERS)
    call = read_tool_call(name, given, output, failed)
    if "agentmemory" in call.command and _READS_MEMORY.match(shell.tidy(call.command)):
        return None
    kept = {"tool_name": name, "tool_input": given, "tool_output": output}
    return _Told(describe_call(call, event.cwd), kept, call)


def _message(hook_type: str, data: dict[str, Any]) -> _Told | None:
    """Hosts' markup comes off here too, since other projects' hooks send text as they got it."""
    if hook_type == events.PROMPT:
        return _prompt(message_text(hook_type, data))
    if hook_type == events.SUBAGENT_REPORT and data.get("agent_type") == "":
        return None  # One of the host's own helpers.
    data = _without_injected({key: value for key, value in data.items() if key != "image_data"})
    if hook_type == events.COMPACTION:
        data["summary"] = compaction_text(as_text(data.get("summary")))
    text = message_text(hook_type, data).strip()
    kept: dict[str, Any]
    if hook_type in (events.REPLY, events.COMPACTION, events.SUBAGENT_REPORT):
        kept = {"assistant_response": head_and_tail(text, KEPT_CHARACTERS) or None}
    else:
        kept = {"raw": bounded(data, KEPT_CHARACTERS)}
    return _Told(describe_message(hook_type, text), kept)


def _prompt(said: str) -> _Told | None:
    text = typed_text(said)
    if said.strip() and not text:
        return None
    title = describe_message(events.PROMPT, request_in(text)).title
    description = replace(describe_message(events.PROMPT, text), title=title)
    return _Told(description, {"user_prompt": head_and_tail(text, KEPT_OF_PROMPT) or None})


def _without_injected(value: Any) -> Any:
    if isinstance(value, str):
        return events.without_injected(value)
    if isinstance(value, list):
        return [_without_injected(item) for item in value]
    if isinstance(value, dict):
        return {key: _without_injected(item) for key, item in value.items()}
    return value
