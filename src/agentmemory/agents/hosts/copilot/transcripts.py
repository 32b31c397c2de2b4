"""Copilot CLI: `session-state/SESSION/events.jsonl`, which holds its subagents' steps too."""

from collections.abc import Iterator
from pathlib import Path

from agentmemory.agents.hosts.copilot import log
from agentmemory.agents.json_parts import Json, mapping, string
from agentmemory.agents.transcripts.lines import TranscriptFile
from agentmemory.common.events import Event

NAME = "copilot"
PATTERNS = (f"*/{log.LOG_NAME}",)


def folders() -> list[Path]:
    return [log.sessions_folder()]


def recognises(line: Json) -> bool:
    return line.get("type") == "session.start" and "copilotVersion" in mapping(line.get("data"))


def read(file: TranscriptFile) -> Iterator[Event]:
    followed = log.SessionLog()
    place: Json = {}
    session_id, timestamp = file.path.absolute().parent.name, file.modified_at()
    for line in file.lines():
        kind, data = line.get("type"), mapping(line.get("data"))
        timestamp = string(line.get("timestamp")) or timestamp
        if kind == "session.start":
            session_id = string(data.get("sessionId")) or session_id
        if kind in ("session.start", "session.resume", "session.context_changed"):
            place = mapping(data.get("context", data)) or place
        for event, _ in followed.follow(line):
            branch = string(place.get("branch"))
            past = Event(
                hookType=event.hook_type,
                sessionId=session_id,
                cwd=string(place.get("cwd")),
                timestamp=event.at or timestamp,
                data={**event.data, **({"branch": branch} if branch else {})},
                source=NAME,
            )
            if event.event_id:
                past["eventId"] = event.event_id
            yield past
