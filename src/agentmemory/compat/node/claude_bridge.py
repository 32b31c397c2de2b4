"""Keeping a project's context in Claude Code's MEMORY.md. Settings name the file, no request."""

import re
from pathlib import Path
from typing import Literal

from pydantic import Field

from agentmemory.agents.hosts.claude_code.transcripts import folders
from agentmemory.capture.projects.names import resolve_project
from agentmemory.common.errors import ConflictError
from agentmemory.common.files import read_text
from agentmemory.common.project_identity import identify_project
from agentmemory.common.redaction import redact
from agentmemory.core.context import assemble_context
from agentmemory.core.inputs import ContextInput, Input
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.transfer.markdown.digest_block import write_block

_MOST_CHARACTERS = 6000
_OFF = (
    "The Claude bridge is off. It needs CLAUDE_MEMORY_BRIDGE=true, CLAUDE_PROJECT_PATH and the "
    "server's own secret. `agentmemory digest MEMORY.md` does the same for any file."
)


def _project_folder(call: Call) -> str | None:
    """None when it is off. The file is the administrator's, so no token reaches it."""
    is_on = call.settings.claude_memory_bridge and call.admin and not call.read_only
    return call.settings.claude_project_path if is_on else None


def _memory_file(folder: str) -> Path:
    name = re.sub("[^A-Za-z0-9]", "-", folder.rstrip("/\\"))
    return folders()[0] / name / "memory" / "MEMORY.md"


def _skipped() -> Body:
    return {"success": False, "skipped": True, "reason": _OFF, "error": _OFF}


@operation("GET /claude-bridge/read", effect="read")
def claude_bridge_read(call: Call, request: Input) -> Body:
    """Return Claude Code's MEMORY.md for CLAUDE_PROJECT_PATH, and its sections by heading."""
    if not (folder := _project_folder(call)):
        return _skipped()
    path = _memory_file(folder)
    try:
        content = redact(read_text(path)) if path.exists() else ""
    except OSError as error:
        raise ConflictError(f"{path} cannot be read: {error.strerror}.") from error
    _, *parts = re.split(r"^## +(.*)$", content, flags=re.MULTILINE)
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return ok(content=content, sections={name.strip(): text.strip() for name, text in pairs})


# A read, since it changes no record, and Node's hooks call it with whatever token they have.
@operation("POST /claude-bridge/sync", effect="read")
def claude_bridge_sync(call: Call, request: Input) -> Body:
    """Keep the project's context in one block of Claude Code's MEMORY.md, and leave the rest of the
    file alone. Answers `skipped` unless CLAUDE_MEMORY_BRIDGE is on."""
    if not (folder := _project_folder(call)):
        return _skipped()
    project = resolve_project(call, identify_project(folder), register=False)
    wanted = ContextInput(project=project, max_chars=_MOST_CHARACTERS)
    text = assemble_context(call, wanted)["context"] or "Nothing is remembered about this project."
    path = _memory_file(folder)
    try:
        write_block(path, text)
    except OSError as error:
        raise ConflictError(f"{path} cannot be written: {error.strerror}.") from error
    return ok(path=str(path), lines=len(text.splitlines()))


class BridgeInput(Input):
    direction: Literal["read", "write"] = Field(description="Return MEMORY.md, or update it.")


@operation(effect="write", tools=["memory_claude_bridge_sync"], tool_list="all")
def claude_bridge(call: Call, request: BridgeInput) -> Body:
    """Read Claude Code's MEMORY.md, or write the project's context into a block of it. Use it only
    where the user has switched CLAUDE_MEMORY_BRIDGE on."""
    handler = claude_bridge_read if request.direction == "read" else claude_bridge_sync
    return handler(call, request)
