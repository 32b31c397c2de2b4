"""Node's routes that write files: an Obsidian vault, and a Markdown file made shorter."""

import re
from pathlib import Path

from pydantic import Field

from agentmemory.capture.projects.names import exclusions_of, resolve_project
from agentmemory.common.errors import ConflictError, ForbiddenError, InvalidInputError
from agentmemory.common.files import read_text, write_atomically
from agentmemory.common.home import database_path
from agentmemory.common.project_identity import identify_project
from agentmemory.common.redaction import redact
from agentmemory.common.tool_calls.exclusions import is_excluded
from agentmemory.compat.node.places import reachable, reachable_file
from agentmemory.core.inputs import Input, Name, ProjectInput, StringList
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.record import Model
from agentmemory.transfer.markdown.folder import VaultFolder, vault_files
from agentmemory.transfer.markdown.names import ENTITIES, JOURNAL, MEMORIES
from agentmemory.transfer.markdown.vault import ExportInput, markdown_export
from agentmemory.upkeep.llm.gateway import ask, is_on

# The model has to say it all again within one reply.
_LARGEST_FILE = 40_000
_INSTRUCTIONS = """Shorten the prose of this Markdown file and lose no fact. Keep every heading, \
code block, inline code and URL exactly as it is.
Reply as {"markdown": "the whole shortened file"}."""
_MUST_SURVIVE = re.compile(
    r"^ {0,3}(`{3,}|~{3,})(?s:.*?)(?:^ {0,3}\1|\Z)|^#{1,6} .*|`[^`\n]+`|https?://[^\s)>]*[\w/]",
    re.MULTILINE,
)


class VaultInput(ProjectInput):
    vault_dir: Name | None = Field(None, description="Default: `vault` in the data folder.")
    types: StringList = Field([], description="Has no effect: a vault's pages link to each other.")


@operation(
    "POST /obsidian/export",
    effect="write",
    tools=["memory_obsidian_export"],
    tool_list="all",
    admin=True,
)
def obsidian_export(call: Call, request: VaultInput) -> Body:
    """Write memories, entities and a journal as an Obsidian vault, in the data folder or a
    project's checkout. Pages that someone edited are left alone. Use it when the user asks for
    their memory as files."""
    usual = database_path(call.settings.home, call.workspace.tenant).with_name("vault")
    root = reachable(call, "vaultDir", request.vault_dir or str(usual))
    try:
        _refuse_links_out(root, vault_files(root))
        folder = VaultFolder(root)
        export = ExportInput(project=request.project, pages=folder.paths_by_id())
        reply = markdown_export(call, export)
        if reply["unknownIds"]:
            raise ConflictError(f"{root} is a vault of another store. Name another vaultDir.")
        wanted = {file.path: file.text for file in reply["files"]}
        _refuse_links_out(root, [root / path for path in wanted])
        changes = folder.update(wanted)
    except OSError as error:
        raise ConflictError(f"vaultDir: {root} cannot be written: {error.strerror}.") from error
    exported = {
        part.lower(): sum(path.startswith(f"{part}/") for path in wanted)
        for part in (MEMORIES, ENTITIES, JOURNAL)
    }
    errors = [{"path": path, "error": "It was edited, so it was kept."} for path in changes.kept]
    return ok(exported=exported, vaultDir=str(root), **({"errors": errors} if errors else {}))


def _refuse_links_out(root: Path, paths: list[Path]) -> None:
    for path in paths:
        try:
            target = path.resolve()
        except RuntimeError:
            raise ConflictError(f"vaultDir: {path} is behind a loop of links.") from None
        if not target.is_relative_to(root):
            raise ForbiddenError(f"vaultDir: {path} is a link that leads out of the vault.")


class _Shortened(Model):
    markdown: str


class CompressInput(Input):
    file_path: Name = Field(description="A Markdown file in a project's checkout.")


@operation(
    "POST /compress-file",
    effect="write",
    tools=["memory_compress_file"],
    tool_list="all",
    admin=True,
)
def compress_file(call: Call, request: CompressInput) -> Body:
    """Have the LLM shorten a Markdown file in place, and keep the original beside it. The file is
    left alone unless every heading, piece of code and URL survives. Use it when the user asks to
    shorten a file such as CLAUDE.md."""
    path = reachable_file(call, "filePath", request.file_path, ".md", most_bytes=_LARGEST_FILE)
    project = resolve_project(call, identify_project(str(path.parent)), register=False)
    patterns = exclusions_of(call, project)
    if patterns is None or is_excluded(str(path), patterns):
        raise ForbiddenError(f"filePath: {path} is excluded from capture, so no model may read it.")
    if not is_on(call, flag=True):
        raise ConflictError("Shortening a file needs an LLM. Set a provider's API key.")
    try:
        original, text = path.read_bytes(), read_text(path)
        shorter = _shortened(call, path, text)
        if path.read_bytes() != original:
            raise ConflictError(f"{path} changed meanwhile, so it was left alone. Ask again.")
        backup = _free_backup(path)
        write_atomically(backup, original)
        write_atomically(path, shorter.replace("\n", "\r\n") if b"\r\n" in original else shorter)
    except OSError as error:
        raise ConflictError(f"filePath: {path} cannot be changed: {error.strerror}.") from error
    return ok(
        filePath=str(path),
        backupPath=str(backup),
        originalChars=len(text),
        compressedChars=len(shorter),
    )


def _shortened(call: Call, path: Path, text: str) -> str:
    if redact(text) != text:
        raise InvalidInputError(f"filePath: {path} holds a secret, which no model may be sent.")
    reply = ask(call, "compression", _INSTRUCTIONS, {"markdown": text}, _Shortened)
    shorter = reply.markdown.replace("\r\n", "\n").strip() + "\n" if reply else ""
    if not 1 < len(shorter) < len(text):
        raise ConflictError(f"The model gave no shorter text, so {path} was left alone.")
    for kept in _MUST_SURVIVE.finditer(text):
        if kept[0].strip() not in shorter:
            raise ConflictError(f"The model dropped {kept[0][:80]!r}, so {path} was left alone.")
    return shorter


def _free_backup(path: Path) -> Path:
    """Never an earlier backup, which may be the only full text, nor a link."""
    backup, number = path.with_suffix(".original.md"), 1
    while backup.exists() or backup.is_symlink():
        number += 1
        backup = path.with_suffix(f".original-{number}.md")
    return backup
