"""Imports the transcripts on the server's own disk. Nothing outside their folders is read."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, cast

from pydantic import Field

from agentmemory.agents.discovery import files_under, history_of, in_history_folder
from agentmemory.agents.hosts.antigravity import transcripts as antigravity
from agentmemory.agents.hosts.claude_code import transcripts as claude_code
from agentmemory.agents.transcripts.lines import TranscriptFile
from agentmemory.capture.importing.api import stored_session_id
from agentmemory.capture.importing.batches import TranscriptImport
from agentmemory.capture.records import Session
from agentmemory.capture.summaries.api import refresh_summary
from agentmemory.common.errors import ForbiddenError, InvalidInputError, NotFoundError
from agentmemory.common.project_identity import normalize_path
from agentmemory.common.tool_calls.call import as_text
from agentmemory.core.inputs import Input, Name, ProjectInput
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
    newest = set(sorted(found, key=_modified, reverse=True)[: request.max_files])
    run = _run(call, [each for each in found if each in newest], request.project)
    return ok(
        imported=run.files,
        sessionIds=list(run.sessions),
        observations=run.counts["added"],
        discovered=len(found),
        truncated=len(found) > request.max_files,
        traversalCapped=False,
        maxFiles=request.max_files,
        maxFilesUpperBound=_MOST_FILES,
        **_left_out(run),
    )


class AntigravityInput(Input):
    mode: Literal["current_session", "current_folder", "all"] = Field(
        "current_session", description="Which conversations to read."
    )
    current_conversation_id: Name | None = Field(
        None, description="For `current_session`. Defaults to the newest conversation."
    )
    current_folder: Name | None = Field(None, description="The folder you are working in.")


@operation("POST /antigravity/sync", effect="write", tools=["memory_antigravity_sync"], admin=True)
def antigravity_sync(call: Call, request: AntigravityInput) -> Body:
    """Copy Antigravity conversations into memory. In Antigravity, use it after finishing a task,
    since nothing else may be recording. What is already stored is skipped."""
    paths = _conversations(request)
    folder = request.current_folder if request.mode != "all" else None
    run = _run(call, paths, default_folder=folder or "")
    read = [path for path in paths if path not in run.failures]
    return ok(
        syncedSessions=list(map(antigravity.conversation_id, read)),
        observationsAdded=run.counts["added"],
        **_left_out(run),
    )


@operation(
    "POST /antigravity/sync-all", effect="write", tools=["memory_antigravity_sync_all"], admin=True
)
def antigravity_sync_all(call: Call, request: AntigravityInput) -> Body:
    """Copy Antigravity conversations into memory, then summarise each and update the project's
    slots from it. In Antigravity, use it when you wrap up a session."""
    reply = {**antigravity_sync(call, request), "crystallizations": {}, "reflections": {}}
    for conversation in reply["syncedSessions"]:
        session = call.records.get(Session, stored_session_id(call, antigravity.NAME, conversation))
        if session and (summary := refresh_summary(call, session)):
            reply["crystallizations"][session.id] = ok(summary=summary.public())
            reflected = _send(call, "POST /slot/reflect", {"sessionId": session.id})
            reply["reflections"][session.id] = reflected
    return reply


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


def _conversations(request: AntigravityInput) -> list[Path]:
    paths = sorted(filter(in_history_folder, history_of(antigravity)), key=_modified)
    if not paths:
        raise NotFoundError(f"There are no Antigravity transcripts in {antigravity.folders()[0]}.")
    if request.mode == "all":
        return paths
    if request.mode == "current_folder":
        if not request.current_folder:
            raise InvalidInputError("currentFolder is required with the mode current_folder.")
        return [path for path in paths if _mentions(path, request.current_folder)]
    wanted = request.current_conversation_id
    named = [path for path in paths if wanted in (None, antigravity.conversation_id(path))]
    if not named:
        raise NotFoundError(f"currentConversationId: there is no transcript of {wanted!r}.")
    return named[-1:]


def _mentions(path: Path, folder: str) -> bool:
    wanted = re.compile(re.escape(normalize_path(folder).replace("\\", "/")) + r"(?![\w-])", re.I)
    texts = (as_text(line).replace("\\", "/") for line in TranscriptFile(path).lines())
    return any(map(wanted.search, texts))


def _modified(path: Path) -> float:
    return path.stat().st_mtime


def _run(
    call: Call, paths: Iterable[Path], project: str | None = None, default_folder: str = ""
) -> TranscriptImport:
    run = TranscriptImport(
        lambda route, fields: _send(call, route, fields), project, default_folder
    )
    for path in paths:
        run.add(path)
    run.summarize()
    return run


def _send(call: Call, route: str, fields: Mapping[str, object]) -> Body:
    """Through the operation, so that text from disk is checked and redacted like any other."""
    target = next(each for each in OPERATIONS.values() if route in each.routes)
    reply = target.run(call.workspace, {**fields, "agentId": call.agent_id})
    return cast(Body, json.loads(reply.json()))


def _left_out(run: TranscriptImport) -> Body:
    failed = [{"path": str(path), "error": reason} for path, reason in run.failures.items()]
    return {"unreadableLines": run.counts["invalid"], "failedFiles": failed}
