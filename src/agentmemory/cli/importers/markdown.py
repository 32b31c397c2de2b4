"""A Markdown file, or a vault."""

from pathlib import Path

import click

from agentmemory.cli.importing import ImportFormat, ImportReport, ImportRequest
from agentmemory.cli.scope import repository_project

_SUFFIXES = (".md", ".markdown", ".mdc")


def _detect(path: Path) -> bool:
    if path.is_file():
        return path.suffix.lower() in _SUFFIXES
    from agentmemory.transfer.markdown.folder import vault_around

    return bool(vault_around(path.absolute()))


def _run(request: ImportRequest) -> ImportReport:
    from agentmemory.cli.markdown import import_found, import_vault
    from agentmemory.transfer.markdown.folder import vault_around
    from agentmemory.transfer.markdown.sources import read_notes

    connection, path = request.connection, request.path.absolute()
    if vault := vault_around(path):
        return import_vault(connection, vault, request.project, path if path.is_file() else None)
    found = read_notes([path], request.options["encoding"])
    project = request.project or repository_project(connection, path.parent, register=True)
    return import_found(connection, found, project)


FORMAT = ImportFormat(
    "a Markdown file such as MEMORY.md, or a Markdown vault",
    _detect,
    _run,
    options=[
        click.Option(
            ["--encoding"],
            metavar="NAME",
            help="A Markdown file's encoding, if not UTF-8 or UTF-16.",
        )
    ],
)
