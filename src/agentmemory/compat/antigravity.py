"""The Python port's routes and tools for copying Antigravity conversations into memory."""

import re
from pathlib import Path
from typing import Literal

from pydantic import Field

from agentmemory.agents.discovery import history_of, in_history_folder
from agentmemory.agents.hosts.antigravity import transcripts as antigravity
from agentmemory.agents.transcripts.lines import TranscriptFile
from agentmemory.capture.importing.api import stored_session_id
from agentmemory.capture.importing.local_history import (
    import_files,
    left_out,
    modified_at,
    send_locally,
)
from agentmemory.capture.records import Session
from agentmemory.capture.summaries.api import refresh_summary
from agentmemory.common.errors import InvalidInputError, NotFoundError
from agentmemory.common.json_values import as_text
from agentmemory.common.paths import normalize_path
from agentmemory.core.inputs import Input, Name
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call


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
    run = import_files(call, paths, default_folder=folder or "")
    read = [path for path in paths if path not in run.failures]
    return ok(
        syncedSessions=list(map(antigravity.conversation_id, read)),
        observationsAdded=run.counts["added"],
        **left_out(run),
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
            reflected = send_locally(call, "POST /slot/reflect", {"sessionId": session.id})
            reply["reflections"][session.id] = reflected
    return reply


def _conversations(request: AntigravityInput) -> list[Path]:
    paths = sorted(filter(in_history_folder, history_of(antigravity)), key=modified_at)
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
