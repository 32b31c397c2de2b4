"""Exports of this server and of Node agentmemory, the bridge's file, and the port's database."""

import json
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import IO, Any, cast

import click

from agentmemory.cli.common import working
from agentmemory.cli.connection import Connection, LocalConnection
from agentmemory.cli.importing import ImportFormat, ImportReport, ImportRequest, counts_in_words
from agentmemory.common.errors import InvalidInputError

_CHUNK_BYTES = 65536
_SQLITE_SIGNATURE = b"SQLite format 3\0"
# The first name in an export, as written or with its keys sorted. No transcript starts so.
_OPENING = re.compile(
    r'\s*\{\s*"(exportData|strategy|exportedAt|formatVersion|mem:[^"]+|sessions|observations'
    r'|memories|actions|actionEdges|accessLogs|commits|success|error|checkpoints|folders)"'
    r'|\s*\{\s*"version"[^{\[]*"(exportedAt|formatVersion|sessions|observations|memories)"'
)


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SQLITE_SIGNATURE)) == _SQLITE_SIGNATURE


def _file_in(folder: Path) -> Path | None:
    """What the port or the bridge keeps in a data folder, or else an export saved there."""
    from agentmemory.transfer.foreign.port import DATABASE_NAMES

    paths = (folder / name for name in (*DATABASE_NAMES, "standalone.json", "export.json"))
    return next((path for path in paths if path.is_file() and _detect(path)), None)


def _detect(path: Path) -> bool:
    if path.is_dir():
        from agentmemory.store.peer_databases import is_the_ports

        # A data folder of ours is for `restore`.
        found = _file_in(path)
        return found is not None and (not _is_database(found) or is_the_ports(found))
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_CHUNK_BYTES)
    text = head.decode(json.detect_encoding(head), errors="ignore")
    # Within a transcript's strings the quotes would be escaped.
    names_itself = path.suffix.lower() == ".json" and re.search(r'"exportedAt"\s*:', text)
    return _is_database(path) or bool(_OPENING.match(text) or names_itself)


def _run(request: ImportRequest) -> ImportReport:
    connection, path = request.connection, request.path
    path = (path.is_dir() and _file_in(path)) or path
    fields = {"strategy": request.options["strategy"], "project": request.project}
    if not _is_database(path):
        with path.open("rb") as file:
            return import_file(connection, str(path), file, fields)
    with tempfile.TemporaryFile() as dump:
        # Read to its end first, so that a damaged file is not taken for a failed connection.
        dump.writelines(piece.encode() for piece in _as_json(path))
        dump.seek(0)
        report = import_file(connection, str(path), dump, fields)
    return _with_second_brain(request, path.parent, report)


def import_file(
    connection: Connection, name: str, file: IO[bytes], fields: dict[str, Any]
) -> ImportReport:
    if fields["strategy"] == "replace" and sys.stdin.isatty():
        click.confirm(f"Delete every record that {name} lacks?", abort=True, err=True)
    try:
        with working("Importing"):
            reply = send_export(connection, fields, iter(lambda: file.read(_CHUNK_BYTES), b""))
    except InvalidInputError as error:
        raise InvalidInputError(f"{name}: {error}") from error
    failures = reply["problems"]
    if more := reply["failed"] - len(failures):
        failures = [*failures, f"and {more} more records."]
    return ImportReport(list(_describe(reply)), reply, failures)


def _with_second_brain(request: ImportRequest, folder: Path, report: ImportReport) -> ImportReport:
    from agentmemory.cli.markdown import import_found
    from agentmemory.transfer.foreign.port import SECOND_BRAIN, read_second_brain

    if not (folder / SECOND_BRAIN).is_dir():
        return report
    notes = import_found(request.connection, read_second_brain(folder), request.project)
    return ImportReport(
        [*report.lines, *(f"{SECOND_BRAIN}: {line}" for line in notes.lines)],
        {**report.data, "secondBrain": notes.data},
        [*report.failures, *notes.failures],
    )


def _as_json(database: Path) -> Iterator[str]:
    """Write {scope: {key: record}}. A value that is not JSON goes as text, and is reported."""
    from agentmemory.store.peer_databases import read_rows

    yield "{"
    for index, (scope, rows) in enumerate(groupby(read_rows(database), lambda row: row[0])):
        yield f"{',' if index else ''}{json.dumps(scope)}:{{"
        for position, (_, key, text) in enumerate(rows):
            try:
                value = json.dumps(json.loads(text), allow_nan=False)
            except (ValueError, RecursionError):
                value = json.dumps(str(text))
            yield f"{',' if position else ''}\n{json.dumps(key)}:{value}"
        yield "}"
    yield "}"


def send_export(
    connection: Connection, fields: dict[str, Any], body: Iterable[bytes]
) -> dict[str, Any]:
    if not isinstance(connection, LocalConnection):
        with connection.open("POST /import", fields, body) as response:
            return cast(dict[str, Any], json.load(response))
    from agentmemory.core.operations import OPERATIONS
    from agentmemory.transfer.importing import import_export
    from agentmemory.transfer.staging import StagedFile

    with closing(StagedFile()) as staged:
        staged.read(body)
        operation = OPERATIONS[import_export.__name__]
        reply = connection.caller.run(operation, {**fields, "exportData": staged})
    return cast(dict[str, Any], json.loads(reply.json()))


def _describe(reply: dict[str, Any]) -> Iterator[str]:
    yield f"Imported {counts_in_words(reply['imported']) or 'nothing new'}."
    if page := reply.get("onlyPage"):
        yield f"This file is one page of an export ({page}). Import the other pages too."
    if kept := reply["skipped"] - reply["forgotten"]:
        yield f"Already here: {kept:,}."
    if reply["forgotten"]:
        yield f"Left out because they were forgotten here: {reply['forgotten']:,}."
    if reply["removed"]:
        yield f"Removed because the file lacks them: {reply['removed']:,}."
    if reply["unsupported"]:
        unsupported = counts_in_words(reply["unsupported"])
        yield f"Left out because this server has no such records: {unsupported}."
    if gates := reply.get("closedGates"):
        yield f"Actions wait at {' '.join(gates)}. `agentmemory actions resolve ID` opens a gate."
    if ids := reply["forgottenElsewhere"]:
        shown = " ".join(ids[:10]) + (" ... (--json lists all)" if ids[10:] else "")
        yield f"Forgotten where the file was made, but still here: {shown}"


FORMAT = ImportFormat(
    description="an export of this server or of Node agentmemory, the bridge's standalone.json, "
    "or the Python port's agentmemory.db or data folder",
    detect=_detect,
    run=_run,
    options=[
        click.Option(
            ["--strategy"],
            type=click.Choice(["merge", "skip", "replace"]),
            default="merge",
            show_default=True,
            help="For an export: keep the newer version, keep what is here, or make the store "
            "equal to the file.",
        )
    ],
)
