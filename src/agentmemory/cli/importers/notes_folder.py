"""A folder with notes for agents in it. It comes last, since most folders have a Markdown file."""

from pathlib import Path

from agentmemory.cli.importing import ImportFormat, ImportReport, ImportRequest
from agentmemory.cli.scope import repository_project

_NAMES = ("MEMORY.md", "CLAUDE.md", "AGENTS.md", "GEMINI.md")


def _files(folder: Path) -> list[Path]:
    named = [folder / name for name in _NAMES if (folder / name).is_file()]
    # Claude Code's own memory folder: MEMORY.md is an index of the files beside it.
    if named and folder.resolve().name == "memory":
        return sorted(folder.glob("*.md"))
    return named


def _run(request: ImportRequest) -> ImportReport:
    from agentmemory.cli.markdown import import_found
    from agentmemory.transfer.markdown.sources import read_notes

    connection, folder = request.connection, request.path.absolute()
    project = request.project or repository_project(connection, folder, register=True)
    return import_found(connection, read_notes(_files(folder)), project)


FORMAT = ImportFormat(
    f"a folder that holds {', '.join(_NAMES[:-1])} or {_NAMES[-1]}",
    lambda path: bool(_files(path)),
    _run,
)
