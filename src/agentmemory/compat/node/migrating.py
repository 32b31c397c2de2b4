"""Node's migrations: from the SQLite file of its first versions, and of memories to projects."""

import json
from contextlib import closing
from pathlib import Path
from typing import Any, Literal

from pydantic import Field
from pydantic.alias_generators import to_camel

from agentmemory.capture.records import Session
from agentmemory.common.errors import InvalidInputError
from agentmemory.compat.node.cleaning import DryRunInput
from agentmemory.compat.node.places import reachable_file
from agentmemory.core.inputs import Name
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory
from agentmemory.store.peer_databases import read_table
from agentmemory.store.query import ALL_STATES, GLOBAL, Query
from agentmemory.store.record import short_hash
from agentmemory.store.slices import slices
from agentmemory.transfer.format import NODE_VERSION
from agentmemory.transfer.importing import ImportInput, import_export
from agentmemory.transfer.staging import StagedFile

_LARGEST_FILE = 256 * 2**20
_LIST_COLUMNS = ("facts", "concepts", "files", "key_decisions", "files_modified")


class MigrateInput(DryRunInput):
    db_path: Name | None = Field(None, description="A SQLite file with a `sessions` table.")
    step: Literal["infer-memory-projects"] | None = Field(
        None, description="File each global memory under the one project of its sessions."
    )


@operation("POST /migrate", effect="write", admin=True)
def migrate(call: Call, request: MigrateInput) -> Body:
    """Import the sessions, observations and summaries of an early Node database that lies in the
    data folder or a project's checkout; or give global memories their sessions' project."""
    if request.step:
        return _infer_projects(call, request)
    if not request.db_path:
        raise InvalidInputError("Give dbPath or step.")
    suffixes = (".db", ".sqlite", ".sqlite3")
    path = reachable_file(call, "dbPath", request.db_path, *suffixes, most_bytes=_LARGEST_FILE)
    try:
        export = _as_export(path)
    except InvalidInputError as error:
        raise InvalidInputError(f"dbPath: {error}") from error
    counts = {
        "sessionCount": len(export["sessions"]),
        "obsCount": sum(map(len, export["observations"].values())),
        "summaryCount": len(export["summaries"]),
    }
    if request.dry_run:
        return ok(dryRun=True, **counts)
    with closing(StagedFile()) as staged:
        staged.read([json.dumps(export, default=repr).encode()])
        reply = import_export(call, ImportInput(export_data=staged))
    return ok(**counts, **{name: reply[name] for name in ("imported", "failed", "problems")})


def _as_export(path: Path) -> Body:
    sessions = read_table(path, "sessions")
    if sessions is None:
        raise InvalidInputError("it has no sessions table. Try `agentmemory import FILE`.")
    by_session: dict[str, list[Body]] = {}
    rows = read_table(path, "observations") or read_table(path, "compressed_observations")
    for row in map(_fields, rows or ()):
        session_id = str(row.pop("sessionId", "migrated"))
        # A row's number would be taken again by the next file.
        if not isinstance(row.get("id"), str):
            row["id"] = f"obs_{short_hash(session_id, repr(row))}"
        told = {"title": row.pop("summary", None), "narrative": row.pop("content", None)}
        by_session.setdefault(session_id, []).append(told | row)
    return {
        "version": NODE_VERSION,
        "sessions": [_session(row, by_session) for row in map(_fields, sessions)],
        "observations": by_session,
        "memories": [],
        "summaries": [
            {"narrative": row.pop("summary", None), **row, "id": None}
            for row in map(_fields, read_table(path, "session_summaries") or ())
        ],
    }


def _session(row: Body, observations: dict[str, list[Body]]) -> Body:
    session_id = str(row.get("sessionId") or row.get("id"))
    return {
        "id": session_id,
        "project": row.get("project") or row.get("projectPath"),
        "cwd": row.get("cwd") or row.get("projectPath"),
        "startedAt": row.get("createdAt") or row.get("startedAt"),
        "endedAt": row.get("endedAt") or row.get("updatedAt"),
        "status": "completed",
        "observationCount": len(observations.get(session_id, ())),
    }


def _fields(row: dict[str, Any]) -> Body:
    return {
        to_camel(column): _as_list(value) if column in _LIST_COLUMNS else value
        for column, value in row.items()
        if value not in (None, "")
    }


def _as_list(value: Any) -> Any:
    """Text that is no JSON is the list's one item."""
    try:
        return json.loads(value)
    except (ValueError, TypeError, RecursionError):
        return [str(value)]


def _infer_projects(call: Call, request: MigrateInput) -> Body:
    everything = Query(states=ALL_STATES)
    unplaced = call.records.seqs(Memory, Query(project=GLOBAL, states=ALL_STATES))
    updated = 0
    for seqs in slices(unplaced):
        with call.write() as transaction:
            for memory in call.records.find(Memory, Query(seqs=seqs, states=ALL_STATES)):
                sessions = call.records.find(Session, Query(ids=memory.session_ids))
                projects = {session.project for session in sessions}
                if len(projects) == 1 and (project := projects.pop()):
                    updated += 1
                    if not request.dry_run:
                        transaction.put(memory.moved_to(project))
    return ok(
        step=request.step,
        dryRun=request.dry_run,
        updated=updated,
        skipped=call.records.count(Memory, everything) - len(unplaced),
        ambiguous=len(unplaced) - updated,
    )
