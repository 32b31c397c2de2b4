"""OpenCode: `opencode.db`, one SQLite file with every session, its messages and their parts."""

import json
import os
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from agentmemory.agents.hosts.opencode import parts
from agentmemory.agents.json_parts import Json, mapping, string
from agentmemory.agents.payloads import HookEvent
from agentmemory.agents.transcripts.lines import TranscriptFile
from agentmemory.common.events import Event

NAME = "opencode"
# A build from another channel adds its name.
PATTERNS = ("opencode.db", "opencode-*.db")

# The file also holds the user's credentials, in tables that are never read.
_SESSIONS = "SELECT id, parent_id, directory, time_created FROM session ORDER BY time_created, id"
# A fork starts with copies of messages that are older than it is.
_PARTS = """
    SELECT message.id, message.time_created, message.data, part.id, part.time_updated, part.data
    FROM message JOIN part ON part.message_id = message.id
    WHERE message.session_id = ? AND message.time_created >= ?
    ORDER BY message.time_created, message.id, part.id
"""


class _Message(NamedTuple):
    id: str
    created: int
    fields: Json
    # Each has its `id`, and in `updated` the time of its last change.
    parts: list[Json]


def folders() -> list[Path]:
    return [Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / NAME]


def recognises(_line: Json) -> bool:
    return False


def is_database(path: Path) -> bool:
    return path.suffix == ".db" and any(map(path.match, PATTERNS))


def read(file: TranscriptFile) -> Iterator[Event]:
    # The id and folder of the user's session, for it and for each subagent under it.
    roots: dict[str, tuple[str, str]] = {}
    for session_id, parent_id, folder, created in list(file.rows(_SESSIONS)):
        root, folder = roots[session_id] = roots.get(parent_id, (parent_id or session_id, folder))
        subagent = session_id if parent_id else None
        for message in _messages(file, session_id, created):
            for event_id, time, event in _events(message, subagent):
                if event:
                    yield Event(
                        hookType=event.hook_type,
                        sessionId=root,
                        cwd=folder,
                        timestamp=datetime.fromtimestamp(time / 1000, UTC).isoformat(),
                        data=event.data,
                        eventId=event_id,
                        source=NAME,
                    )


def _messages(file: TranscriptFile, session_id: str, since: int) -> Iterator[_Message]:
    rows = file.rows(_PARTS, session_id, since)
    for (message_id, created, data), of_message in groupby(rows, key=lambda row: row[:3]):
        found = [
            {**_parsed(file, text), "id": part_id, "updated": updated}
            for *_, part_id, updated, text in of_message
        ]
        yield _Message(message_id, created, _parsed(file, data), found)


def _events(message: _Message, subagent: str | None) -> Iterator[tuple[str, int, HookEvent | None]]:
    """Each possible event with its id and its time, in milliseconds."""
    if message.fields.get("role") == "user":
        if not subagent:
            yield message.id, message.created, parts.prompt(message.parts)
        return
    # A command that the user ran with `!` is the one call made outside a step of the model.
    has_step = any(part.get("type") == "step-start" for part in message.parts)
    for part in message.parts:
        if part.get("type") == "tool" and (has_step or string(part.get("tool")) != "bash"):
            # Pruning an old result updates its row, long after the call.
            ended = mapping(mapping(part.get("state")).get("time")).get("end")
            time = ended if type(ended) is int and 0 < ended < part["updated"] else part["updated"]
            yield part["id"], time, parts.tool_call(part, subagent)
    if not subagent:
        yield message.id, message.parts[-1]["updated"], parts.answer(message.fields, message.parts)


def _parsed(file: TranscriptFile, text: str) -> Json:
    try:
        return mapping(json.loads(text, parse_constant=str))
    except (ValueError, RecursionError):
        file.broken_lines += 1
        return {}
