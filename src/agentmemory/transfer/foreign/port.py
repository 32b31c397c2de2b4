"""What only the Python port has: its later layout by folders, and its second brain."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agentmemory.capture.projects.names import project_for
from agentmemory.capture.records import Observation, Session
from agentmemory.core.workspace import Call
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import short_hash
from agentmemory.transfer.markdown.sources import Found, read_notes

SECOND_BRAIN = "second-brain"
# Later releases of the port go by the name agentcache.
DATABASE_NAMES = ("agentmemory.db", "agentcache.db")
FOLDER_LOG = "mem:folder:"
FOLDER_DETAILS = "mem:foldermeta:"

_SOURCE = "folder-log"


def read_second_brain(data_folder: Path) -> Found:
    files = sorted(path for path in (data_folder / SECOND_BRAIN).rglob("*") if path.is_file())
    found = read_notes(path for path in files if path.suffix.lower() == ".md")
    others = (path for path in files if path.suffix.lower() != ".md" and path.name[0] != ".")
    found.left += [path.relative_to(data_folder).as_posix() for path in others]
    return found


def folder_rows(folder: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """One entry of an export's `folders`, as the scopes and values that the database has."""
    place = f"{folder.get('folderPath')}:{folder.get('agentId')}"
    details, log = folder.get("meta"), folder.get("observations")
    yield FOLDER_DETAILS + place, details if isinstance(details, dict) else {}
    yield from ((FOLDER_LOG + place, each) for each in (log if isinstance(log, list) else ()))


def folder_session(call: Call, scope: str, fields: dict[str, Any]) -> None:
    """That layout has no sessions. One agent's whole log in one folder becomes one."""
    session_id, place = _place(call, scope.removeprefix(FOLDER_DETAILS))
    fields |= {"id": session_id, **place, "status": "completed", "source": _SOURCE}
    fields["observationCount"] = fields.pop("obsCount", 0)
    if last := fields.pop("lastUpdated", None):
        fields |= dict.fromkeys(("startedAt", "updatedAt", "endedAt"), last)


def folder_observation(call: Call, scope: str, fields: dict[str, Any]) -> None:
    session_id, place = _place(call, scope.removeprefix(FOLDER_LOG))
    fields |= {"sessionId": session_id, **place}
    fields.setdefault("narrative", fields.pop("text", ""))


def date_folder_sessions(call: Call) -> None:
    """A folder's details hold only the time of its last entry."""
    for session in call.records.find(Session, Query(types=[_SOURCE])):
        log = Query(session_id=session.id, states=ALL_STATES, order="oldest")
        with call.write() as transaction:
            first = call.records.first(Observation, log)
            if first and first.timestamp < session.started_at:
                transaction.put(session.changed(started_at=first.timestamp), minor=True)


def _place(call: Call, folder_and_agent: str) -> tuple[str, dict[str, str]]:
    folder = folder_and_agent.rpartition(":")[0]
    # The port cuts the leading slash off a path.
    cwd = folder if folder[1:2] == ":" else f"/{folder.lstrip('/')}"
    place = {"cwd": cwd, "project": project_for(call, None, cwd)}
    return f"folder_{short_hash(folder_and_agent)}", place
