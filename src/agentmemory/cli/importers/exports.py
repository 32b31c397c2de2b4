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
from agentmemory.cli.importing import ImportFormat, ImportReport, ImportRequest
from agentmemory.common.errors import InvalidInputError

_CHUNK_BYTES = 65536
_SQLITE_SIGNATURE = b"SQLite format 3\0"
# The first name in an export, as written or with its keys sorted. No transcript starts so.
_OPENING = re.compile(
    r'\s*\{\s*"(exportData|strategy|exportedAt|formatVersion|mem:[^"]+|sessions|observations'
    r'|memories|actions|actionEdges|accessLogs|commits|success)"'
    r'|\s*\{\s*"version"[^{\[]*"(exportedAt|formatVersion|sessions|observations|memories)"'
)


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SQLITE_SIGNATURE)) == _SQLITE_SIGNATURE


def _detect(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_CHUNK_BYTES)
    text = head.decode(json.detect_encoding(head), errors="ignore")
    # Within a transcript's strings the quotes would be escaped.
    names_itself = path.suffix.lower() == ".json" and re.search(r'"exportedAt"\s*:', text)
    return _is_database(path) or bool(_OPENING.match(text) or names_itself)


def _run(request: ImportRequest) -> ImportReport:
    fields = {"strategy": request.options["strategy"], "project": request.project}
    if fields["strategy"] == "replace" and sys.stdin.isatty():
        click.confirm(f"Delete every record that {request.path} lacks?", abort=True, err=True)
    with tempfile.TemporaryFile() as dump, request.path.open("rb") as file:
        source: IO[bytes] = file
        if _is_database(request.path):
            # Read to its end first, so that a damaged file is not taken for a failed connection.
            dump.writelines(piece.encode() for piece in _as_json(request.path))
            dump.seek(0)
            source = dump
        try:
            with working("Importing"):
                chunks = iter(lambda: source.read(_CHUNK_BYTES), b"")
                reply = _send(request.connection, fields, chunks)
        except InvalidInputError as error:
            raise InvalidInputError(f"{request.path}: {error}") from error
    failures = reply["problems"]
    if more := reply["failed"] - len(failures):
        failures = [*failures, f"and {more} more records."]
    return ImportReport(list(_describe(reply)), reply, failures)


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


def _send(connection: Connection, fields: dict[str, Any], body: Iterable[bytes]) -> dict[str, Any]:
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
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{name}: {count:,}" for name, count in counts.items())

    yield f"Imported {listed(reply['imported']) or 'nothing new'}."
    if page := reply.get("onlyPage"):
        yield f"This file is one page of an export ({page}). Import the other pages too."
    if kept := reply["skipped"] - reply["forgotten"]:
        yield f"Already here: {kept:,}."
    if reply["forgotten"]:
        yield f"Left out because they were forgotten here: {reply['forgotten']:,}."
    if reply["removed"]:
        yield f"Removed because the file lacks them: {reply['removed']:,}."
    if reply["unsupported"]:
        yield f"Left out because this server has no such records: {listed(reply['unsupported'])}."
    if ids := reply["forgottenElsewhere"]:
        shown = " ".join(ids[:10]) + (" ... (--json lists all)" if ids[10:] else "")
        yield f"Forgotten where the file was made, but still here: {shown}"


FORMAT = ImportFormat(
    description="an export of this server or of Node agentmemory, the bridge's standalone.json, "
    "or the Python port's agentmemory.db",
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
