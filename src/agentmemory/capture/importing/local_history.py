"""Imports the transcripts on the server's own disk. Nothing outside their folders is read."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

from pydantic import Field

from agentmemory.agents.discovery import files_under, in_history_folder
from agentmemory.agents.hosts.claude_code import transcripts as claude_code
from agentmemory.capture.importing.api import import_events
from agentmemory.capture.importing.run import TranscriptImport
from agentmemory.common.errors import ForbiddenError, InvalidInputError, NotFoundError
from agentmemory.core.inputs import Name, ProjectInput
from agentmemory.core.operations import OPERATIONS, Body, ok, operation
from agentmemory.core.workspace import Call

_MOST_FILES = 1000


class ImportFolderInput(ProjectInput):
    path: Name | None = Field(
        None, description="A file or folder inside an agent's transcript folder on the server."
    )
    max_files: int = Field(200, ge=1, le=_MOST_FILES, description="The newest are taken first.")


@operation("POST /replay/import-jsonl", effect="write", status=202, admin=True)
def import_transcripts(call: Call, request: ImportFolderInput) -> Body:
    """Import transcripts from the server's disk, by default those of Claude Code. For files kept
    anywhere else, use the `agentmemory import` command."""
    path = _inside_history(request.path or str(claude_code.folders()[0]))
    found = [each for each in files_under(path) if in_history_folder(each)]
    newest = set(sorted(found, key=modified_at, reverse=True)[: request.max_files])
    run = import_files(call, [each for each in found if each in newest], request.project)
    return ok(
        imported=run.files,
        sessionIds=list(run.sessions),
        observations=run.counts["added"],
        discovered=len(found),
        truncated=len(found) > request.max_files,
        traversalCapped=False,
        maxFiles=request.max_files,
        maxFilesUpperBound=_MOST_FILES,
        **left_out(run),
    )


def _inside_history(given: str) -> Path:
    try:
        path = Path(given).expanduser()
        allowed = in_history_folder(path)
        if allowed and not path.exists():
            raise NotFoundError(f"path: {path} does not exist on the server.")
    except (OSError, RuntimeError, ValueError) as error:
        raise InvalidInputError(f"path is not a usable path: {error}.") from error
    if not allowed:
        raise ForbiddenError(
            "path must lie in a coding agent's transcript folder, such as ~/.claude/projects. "
            "For other places, run `agentmemory import PATH`."
        )
    return path


def modified_at(path: Path) -> float:
    return path.stat().st_mtime


def import_files(
    call: Call, paths: Sequence[Path], project: str | None = None, default_folder: str = ""
) -> TranscriptImport:
    run = TranscriptImport(
        partial(send_locally, call),
        project,
        local=replace(call, operation=import_events.__name__),
        default_folder=default_folder,
    )
    run.run(paths)
    return run


def send_locally(call: Call, route: str, fields: Mapping[str, object]) -> Body:
    """Run a route in this process, so that text from disk is checked and redacted as usual."""
    target = next(each for each in OPERATIONS.values() if route in each.routes)
    reply = target.run(
        call.workspace, {**fields, "agentId": call.agent_id}, admin=call.admin, author=call.author
    )
    return cast(Body, json.loads(reply.json()))


def left_out(run: TranscriptImport) -> Body:
    failed = [{"path": str(path), "error": reason} for path, reason in run.failures.items()]
    return {"unreadableLines": run.counts["invalid"], "failedFiles": failed}
