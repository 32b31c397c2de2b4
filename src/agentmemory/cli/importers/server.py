"""A running server, named by its address."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import click

from agentmemory.cli.common import counted, working
from agentmemory.cli.connection import connect
from agentmemory.cli.importers.exports import import_file
from agentmemory.cli.importing import ImportReport
from agentmemory.client.address import ServerAddress
from agentmemory.client.transport import Transport, is_loopback_url
from agentmemory.common.errors import InvalidInputError, SettingsError, UnauthorizedError
from agentmemory.common.files import read_text
from agentmemory.common.home import environment

if TYPE_CHECKING:
    from agentmemory.transfer.foreign.node_server import NodeServer

SECRET_OPTION = click.Option(
    ["--secret-file"],
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="For a URL: a file that holds that server's secret.",
)


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def import_server(
    url: str, secret_file: Path | None, fields: dict[str, str | None], tenant: str | None
) -> ImportReport:
    """All is fetched before any is stored, so a server that stops halfway changes nothing."""
    url = re.sub(r"(?:/agentmemory(?:/export)?)?/*$", "", url)
    server = _open(url, secret_file)
    with connect(tenant) as connection, tempfile.TemporaryFile() as file:
        if isinstance(connection, Transport) and _place(connection.url) == _place(url):
            raise InvalidInputError(
                f"{url} is also the server that this import would write to. If AGENTMEMORY_URL "
                "still names the old server, unset it and run this again."
            )
        with working("Fetching"):
            file.writelines(server.export())
        file.seek(0)
        report = import_file(connection, url, file, fields)
    lines = [
        f"Fetched {counted(server.pages, 'page')} from {url}.",
        *report.lines,
        *(f"Not imported: {each}." for each in server.left),
    ]
    data = {**report.data, "pages": server.pages, "notImported": server.left}
    return ImportReport(lines, data, [*dict.fromkeys(server.failures), *report.failures])


def _open(url: str, secret_file: Path | None) -> "NodeServer":
    from agentmemory.transfer.foreign.node_server import NodeServer

    try:
        ServerAddress.from_environment({"AGENTMEMORY_URL": url})
    except SettingsError:
        raise InvalidInputError(
            "Write the address as http://HOST:PORT, with no user name or password."
        ) from None
    refusal = None
    for secret in _secrets(url, secret_file):
        variables = {"AGENTMEMORY_URL": url, "AGENTMEMORY_SECRET": secret}
        server = NodeServer(ServerAddress.from_environment(variables))
        try:
            server.check()
        except UnauthorizedError as error:
            refusal = error
        else:
            return server
    if secret_file or not refusal:
        raise UnauthorizedError(f"{url} refused the secret in {secret_file}.")
    raise refusal


def _secrets(url: str, secret_file: Path | None) -> Iterator[str]:
    """This machine's own secrets go only to this machine, and only once it has asked for one."""
    if secret_file:
        yield read_text(secret_file)
        return
    yield ""
    if is_loopback_url(url):
        if (nodes_own := Path.home() / ".agentmemory" / "secret").is_file():
            yield read_text(nodes_own)
        if configured := environment().get("AGENTMEMORY_SECRET"):
            yield configured


def _place(url: str) -> tuple[object, ...]:
    parts = urlsplit(url)
    return is_loopback_url(url) or parts.hostname, parts.port, parts.path.rstrip("/")
