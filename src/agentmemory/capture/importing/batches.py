"""Reads transcript files and hands their events over in batches, to a server or to the store."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agentmemory.agents.discovery import reader_for
from agentmemory.agents.transcripts.lines import TranscriptFile, UnreadableTranscriptError
from agentmemory.capture.importing.api import OUTCOMES
from agentmemory.capture.ingest.prepare import KEPT_CHARACTERS, KEPT_OF_PROMPT
from agentmemory.common.errors import ConflictError, InvalidInputError
from agentmemory.common.events import PROMPT, Event
from agentmemory.common.json_values import bounded, well_formed
from agentmemory.common.project_identity import identify_project
from agentmemory.common.redaction import redact_json
from agentmemory.store.peer_databases import select

# Each batch is one transaction, which live hooks have to wait for.
_BATCH_EVENTS = 100
_BATCH_BYTES = 500_000
# Cut here only to bound the request; the server makes the cut that is kept.
_SENT_CHARACTERS = 4 * KEPT_CHARACTERS

Send = Callable[[str, Mapping[str, object]], Mapping[str, Any]]


@dataclass
class TranscriptImport:
    """One run over any number of files. `send` calls a route, such as "POST /summarize"."""

    send: Send
    project: str | None = None
    # For transcripts that do not say where they ran.
    default_folder: str = ""
    files: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    # The project of each session that gained observations.
    sessions: dict[str, str | None] = field(default_factory=dict)
    not_transcripts: list[Path] = field(default_factory=list)
    failures: dict[Path, str] = field(default_factory=dict)
    _projects: dict[tuple[str, str | None], str] = field(default_factory=dict)

    def add(self, path: Path, on_progress: Callable[[int], object] = lambda _at: None) -> None:
        """A file that cannot be read is noted, and does not stop the run."""
        file = TranscriptFile(path, on_progress, select=select)
        try:
            reader = reader_for(path)
            if reader is None:
                self.not_transcripts.append(path)
                return
            for batch in self._batches(self._readable(path, reader.read(file))):
                fields = {"project": self.project or self._project_of(batch[0]), "events": batch}
                reply = self.send("POST /replay/import-events", fields)
                self.counts.update({outcome: reply[outcome] for outcome in OUTCOMES})
                self.sessions.update(reply["sessions"])
        except (UnreadableTranscriptError, ConflictError, InvalidInputError) as error:
            self.failures[path] = str(error)
        self.files += path not in self.failures
        self.counts["invalid"] += file.broken_lines

    def summarize(self) -> None:
        """Write the summaries now, so that the very next context has them."""
        for session_id in self.sessions:
            self.send("POST /summarize", {"sessionId": session_id})

    def _readable(self, path: Path, events: Iterable[Event]) -> Iterator[Event]:
        """The events up to where a file is damaged, so that these are still stored."""
        try:
            yield from events
        except UnreadableTranscriptError as error:
            self.failures[path] = str(error)

    def _batches(self, events: Iterable[Event]) -> Iterator[list[Event]]:
        batch: list[Event] = []
        size = 0
        for event in events:
            try:
                # Redacted before it is cut: half a secret is no longer recognised as one.
                data = redact_json(well_formed(event["data"], depth=4))
            except InvalidInputError:
                self.counts["invalid"] += 1
                continue
            limit = 2 * KEPT_OF_PROMPT if event["hookType"] == PROMPT else _SENT_CHARACTERS
            event["data"] = {key: bounded(value, limit) for key, value in data.items()}
            full = len(batch) == _BATCH_EVENTS or size > _BATCH_BYTES
            if batch and (full or event["sessionId"] != batch[0]["sessionId"]):
                yield batch
                batch, size = [], 0
            batch.append(event)
            size += len(json.dumps(event))
        if batch:
            yield batch

    def _project_of(self, event: Event) -> str:
        place = event["cwd"] or self.default_folder, event.get("project")
        if place not in self._projects:
            identity = identify_project(place[0])
            if place[1] and not identity.remote:
                identity = identify_project(place[1])
            resolved = self.send("POST /projects/resolve", identity._asdict())
            self._projects[place] = resolved["project"]
        return self._projects[place]
