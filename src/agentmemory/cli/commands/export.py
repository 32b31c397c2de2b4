import sys
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path

import click

from agentmemory.cli.common import project_option_with, say, section, tenant_option, working
from agentmemory.cli.connection import Connection, LocalConnection, connect, health_of
from agentmemory.common.errors import StorageError, UnavailableError
from agentmemory.common.files import write_atomically

_CHUNK_BYTES = 65536


@section("Look after the data")
@click.command("export")
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option(
    "--format",
    "format_",
    type=click.Choice(["json", "markdown"]),
    default="json",
    show_default=True,
    help="One JSON file with everything, or a folder of Markdown notes.",
)
@click.option("--watch", is_flag=True, help="Keep the Markdown folder up to date until stopped.")
@project_option_with("Only this project, and global records.")
@tenant_option
def command(
    path: Path | None, format_: str, watch: bool, project: str | None, tenant: str | None
) -> None:
    """Write memory out as JSON or Markdown.

    JSON goes to PATH, or to standard output, and `agentmemory import` reads it back.

    \b
    Examples:
      agentmemory export memory.json
      agentmemory export --format markdown ~/notes/memory --watch
    """
    if format_ == "markdown":
        if path is None:
            raise click.UsageError("Name the folder to write the notes to.")
        from agentmemory.cli.markdown import export_vault

        export_vault(path, project=project, tenant=tenant, watch=watch)
        return
    if watch:
        raise click.UsageError(
            "--watch is for --format markdown. See `agentmemory backup --watch`."
        )
    if path and path.is_dir():
        raise click.UsageError(f"{path} is a folder. Name a file, or pass --format markdown.")
    if path and path.suffix.lower() == ".md":
        raise click.UsageError(
            f"{path} would hold JSON. Pass --format markdown with a folder, or use "
            "`agentmemory digest`."
        )
    with connect(tenant) as connection:
        chunks = _export(connection, project)
        if path is None or str(path) == "-":
            sys.stdout.buffer.writelines(chunks)
            sys.stdout.buffer.flush()
        elif path.exists() and not path.is_file():  # A pipe or a device, which must stay one.
            with path.open("wb") as file:
                file.writelines(chunks)
        else:
            with working("Exporting"):
                write_atomically(path, chunks)
            say(f"Exported {path.stat().st_size:,} bytes to {path}.")


def _export(connection: Connection, project: str | None) -> Iterator[bytes]:
    if isinstance(connection, LocalConnection):
        from agentmemory.core.operations import OPERATIONS, StreamedReply

        reply = connection.caller.run(OPERATIONS["export"], {"project": project})
        assert isinstance(reply, StreamedReply)
        yield from reply.chunks
        return
    with connection.open("GET /export", {"project": project}) as response:
        try:
            yield from iter(lambda: response.read(_CHUNK_BYTES), b"")
        except (OSError, HTTPException) as error:
            # A reply that has begun cannot carry an error, but health knows of a failing disk.
            for problem in health_of(connection)["problems"]:
                if problem["section"] == "storage":
                    raise StorageError(problem["message"]) from error
            raise UnavailableError(f"{connection.url} broke off the export: {error}.") from error
