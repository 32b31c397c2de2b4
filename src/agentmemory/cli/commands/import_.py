import os
from pathlib import Path
from typing import Any

import click

from agentmemory.agents.hosts.opencode import transcripts as opencode
from agentmemory.cli.common import (
    json_option,
    project_option_with,
    say,
    say_json,
    section,
    tenant_option,
)
from agentmemory.cli.connection import connect
from agentmemory.cli.importers import exports, markdown, notes_folder, peers, server, transcripts
from agentmemory.cli.importers.transcripts import import_transcripts, local_history
from agentmemory.cli.importing import ImportReport, ImportRequest
from agentmemory.common.errors import InvalidInputError
from agentmemory.common.home import DATABASE_NAME

# The first that detects a path gets it.
_FORMATS = (exports.FORMAT, peers.FORMAT, markdown.FORMAT, transcripts.FORMAT, notes_folder.FORMAT)
_ACCEPTED = "PATH may be " + "; or ".join(each.description for each in _FORMATS) + "."
_URL = "It may also be the URL of a running agentmemory server, Node's or this project's."
_EXISTING = click.Path(exists=True, path_type=Path)


@section("Get started")
@click.command(
    "import",
    epilog=f"{_ACCEPTED} {_URL}",
    params=[*(option for each in _FORMATS for option in each.options), server.SECRET_OPTION],
)
@click.argument("path", required=False, type=click.Path(readable=False))
@project_option_with("File everything under this project, not under the one each session ran in.")
@tenant_option
@json_option
def command(
    path: str | None, project: str | None, tenant: str | None, as_json: bool, **options: Any
) -> None:
    """Bring past work into memory.

    With no PATH, imports the history of every coding agent on this machine. Running it again adds
    only what is new.
    """
    if path is None:
        report = _import_local_history(project, tenant)
    elif server.is_url(path):
        fields = {"strategy": options["strategy"], "project": project}
        report = server.import_server(path, options["secret_file"], fields, tenant)
    else:
        existing = Path(os.fsdecode(_EXISTING.convert(path, None, click.get_current_context())))
        report = _import_path(existing, project, tenant, options)
    if as_json:
        say_json({**report.data, "failures": list(report.failures)})
    else:
        say("\n".join(report.lines))
    if report.failures:
        raise click.ClickException("Could not import " + "\n".join(report.failures))


def _import_path(
    path: Path, project: str | None, tenant: str | None, options: dict[str, Any]
) -> ImportReport:
    # Any other SQLite file is taken for the Python port's.
    formats = [transcripts.FORMAT] if opencode.is_database(path) else _FORMATS
    chosen = next((each for each in formats if each.detect(path)), None)
    if chosen is None and (path / DATABASE_NAME).is_file():
        raise InvalidInputError(
            f"{path} is a backup or a data folder. `agentmemory restore` takes all of it; to "
            f"merge it into this store, import {path / DATABASE_NAME}."
        )
    if chosen is None:
        raise InvalidInputError(f"Found nothing to import in {path}. {_ACCEPTED}")
    with connect(tenant) as connection:
        return chosen.run(ImportRequest(connection, path, project, options, tenant))


def _import_local_history(project: str | None, tenant: str | None) -> ImportReport:
    paths = local_history()
    if not paths:
        nothing = "Found no history of a supported coding agent."
        return ImportReport([nothing], {"transcripts": 0, "observations": 0, "sessionIds": []})
    with connect(tenant) as connection:
        return import_transcripts(connection, paths, project)
