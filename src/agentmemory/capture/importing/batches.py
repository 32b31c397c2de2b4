"""Reads one transcript into batches of redacted events. It needs no store, so any process can."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from agentmemory.agents.discovery import reader_for
from agentmemory.agents.transcripts.lines import TranscriptFile, UnreadableTranscriptError
from agentmemory.capture.ingest.prepare import (
    KEPT_CHARACTERS,
    KEPT_OF_PROMPT,
    PastEvent,
    Prepared,
    prepare,
)
from agentmemory.common.clock import system_clock
from agentmemory.common.errors import InvalidInputError
from agentmemory.common.events import PROMPT, Event
from agentmemory.common.json_values import bounded, size_of, well_formed
from agentmemory.common.redaction import redact_json
from agentmemory.common.tool_calls.exclusions import withhold_excluded
from agentmemory.core.inputs import parse
from agentmemory.search.text.analyzer import shared_analyzer
from agentmemory.settings.search import Language
from agentmemory.store.peer_databases import select
from agentmemory.store.record import short_hash

# Each batch is one transaction, which live hooks have to wait for.
_BATCH_EVENTS = 100
_BATCH_CHARACTERS = 500_000
# Cut here only to bound the request; `prepare` makes the cut that is kept.
_SENT_CHARACTERS = 4 * KEPT_CHARACTERS
# An event lies this deep in a request.
_DEPTH = 3


@dataclass(frozen=True)
class Reading:
    """What to read, and how."""

    path: Path
    excluded: Sequence[str] = ()
    # The digests of the batches that are stored already.
    stored: Collection[str] = ()
    # Given for a store in the importing process, which takes its events prepared.
    language: Language | None = None


@dataclass
class Batch:
    """Some events of one session. A file that grows keeps its earlier batches, but for the last."""

    digest: str
    # How many of the file's bytes have been read.
    position: int
    # The folder that it ran in, and the project's name if the transcript has one.
    place: tuple[str, str | None] = ("", None)
    # One of these two is filled, unless the batch is stored already.
    events: list[Event] = field(default_factory=list)
    prepared: list[Prepared[PastEvent]] = field(default_factory=list)
    invalid: int = 0


@dataclass(frozen=True)
class Ending:
    is_transcript: bool = True
    broken_lines: int = 0
    # Why the file could not be read to its end.
    failure: str | None = None


def read_batches(reading: Reading) -> Iterator[Batch | Ending]:
    """The batches up to the file's end, or to where it is damaged, and then one `Ending`."""
    file, failure = TranscriptFile(reading.path, select=select), None
    try:
        reader = reader_for(reading.path)
        if reader is None:
            yield Ending(is_transcript=False)
            return
        for events in _groups(reader.read(file)):
            batch = Batch(_digest(events), file.position)
            if batch.digest not in reading.stored:
                _fill(batch, events, reading)
            yield batch
    except (UnreadableTranscriptError, InvalidInputError) as error:
        failure = str(error)
    yield Ending(broken_lines=file.broken_lines, failure=failure)


def _groups(events: Iterable[Event]) -> Iterator[list[Event]]:
    group: list[Event] = []
    size = 0
    try:
        for event in events:
            full = len(group) == _BATCH_EVENTS or size > _BATCH_CHARACTERS
            if group and (full or event["sessionId"] != group[0]["sessionId"]):
                yield group
                group, size = [], 0
            group.append(event)
            size += size_of(event["data"])
    except UnreadableTranscriptError:
        if group:
            yield group
        raise
    if group:
        yield group


def _digest(events: list[Event]) -> str:
    """Covers what tells one stored event from another: its id, or else its time and data."""
    names = [
        (each["hookType"], each.get("eventId") or (each["timestamp"], each["data"]))
        for each in events
    ]
    return short_hash(json.dumps([events[0]["sessionId"], names]))


def _fill(batch: Batch, events: list[Event], reading: Reading) -> None:
    batch.place = events[0]["cwd"], events[0].get("project")
    analyze = reading.language and shared_analyzer(reading.language).index_terms
    now = system_clock()
    for given in events:
        try:
            event = _safe(given, reading.excluded)
            if analyze:
                prepared = prepare(parse(PastEvent, event), (), analyze, now)
                batch.prepared.append(prepared._replace(exclusions=[tuple(reading.excluded)]))
            else:
                batch.events.append(event)
        except InvalidInputError:
            batch.invalid += 1


def _safe(given: Event, excluded: Sequence[str]) -> Event:
    """Redacted before it is cut: half a secret is no longer recognised as one."""
    event = cast(Event, well_formed(given, _DEPTH))
    if excluded:
        event["data"] = withhold_excluded(event["data"], excluded)
    event = cast(Event, redact_json(event))
    limit = 2 * KEPT_OF_PROMPT if event["hookType"] == PROMPT else _SENT_CHARACTERS
    event["data"] = {key: bounded(value, limit) for key, value in event["data"].items()}
    return event
